package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.internal.changes.Snapshot.Change;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the files that a turn both renamed and edited, by their lines. */
final class Renames {
  private Renames() {}

  /** The added files that have at least half of their lines from deleted ones. */
  static Set<Path> among(List<Change> added, List<Change> changes) {
    Set<Path> renamed = new HashSet<>();
    if (added.isEmpty()) {
      return renamed;
    }
    Set<String> fresh = new HashSet<>();
    added.forEach(change -> lines(change.after()).forEach(fresh::add));
    changes.stream()
        .filter(change -> !change.after().exists())
        .forEach(change -> lines(change.before()).forEach(fresh::remove));
    for (Change change : added) {
      long all = lines(change.after()).count();
      if (all > 0 && 2 * lines(change.after()).filter(fresh::contains).count() <= all) {
        renamed.add(change.file());
      }
    }
    return renamed;
  }

  private static Stream<String> lines(FileVersion version) {
    return version.content().stream()
        .flatMap(bytes -> new String(bytes, ISO_8859_1).lines())
        .filter(line -> !line.isBlank());
  }
}
