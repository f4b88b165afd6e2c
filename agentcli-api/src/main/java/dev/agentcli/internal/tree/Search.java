package dev.agentcli.internal.tree;

import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Machine.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * What to look for under a directory. Its answers depend on their arguments alone, so an equal
 * search need not be asked again about a folder that has not changed.
 */
public interface Search {
  /** An entry that a search wants. */
  record Found(Path path, Kind kind) {}

  boolean wants(Path path, Kind kind);

  /** Whether to look into a folder that it wants. All other folders are looked into. */
  default boolean enters(Path folder) {
    return false;
  }

  /** Adds the entry if it is wanted, and says whether it is a folder to look into. */
  default boolean take(Path path, Kind kind, List<Found> found) {
    boolean wanted = wants(path, kind);
    if (wanted) {
      found.add(new Found(path, kind));
    }
    return kind == Kind.DIRECTORY && (!wanted || enters(path));
  }

  /** What it finds now, in any order. The directory itself counts, and no link is followed. */
  default List<Found> in(Machine machine, Path directory, Runnable checkNotStopped)
      throws IOException {
    return Trees.SHARED.search(machine, directory, this, checkNotStopped);
  }
}
