package dev.agentcli.internal.tree;

import dev.agentcli.internal.tree.Search.Found;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Machine.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What searches have found in one watched folder, until it changes. */
final class Folder {
  /** One search's finds among the entries, and the folders that it goes on into. */
  record Result(Search search, List<Found> found, List<Folder> entered) {}

  final Path path;
  @Nullable WatchKey key;
  private final Map<Path, Folder> children = new HashMap<>(0);
  private final List<Result> results = new ArrayList<>(0);

  Folder(Path path) {
    this.path = path;
  }

  /** The name may now stand for another folder, so all under it is forgotten too. */
  void forget(Path name) {
    children.remove(path.resolve(name));
    results.clear();
  }

  void forgetAll() {
    key = null;
    children.clear();
    results.clear();
  }

  /** The search is one of those in use, whose results are kept. */
  @SuppressWarnings("ReferenceEquality") // Comparing the rules in each folder would be slow.
  Result search(Search search, List<Search> inUse, Watches watches) throws IOException {
    for (Result result : results) {
      if (result.search == search) {
        return result;
      }
    }
    if (key == null) {
      // Before it is read, so that no change falls between the two.
      watches.watch(this);
    }
    List<Found> found = new ArrayList<>();
    List<Folder> entered = new ArrayList<>();
    boolean[] isWhole = {false};
    Machine.local()
        .walk(
            path,
            (entry, kind) -> {
              if (kind == Kind.DIRECTORY && entry.equals(path)) {
                isWhole[0] = true;
                return true;
              }
              // The cause may pass with no event, as a lack of descriptors does.
              isWhole[0] &= kind != Kind.UNREADABLE;
              if (search.take(entry, kind, found)) {
                entered.add(children.computeIfAbsent(entry, Folder::new));
              }
              return false;
            });
    Result result = new Result(search, List.copyOf(found), List.copyOf(entered));
    if (key != null && isWhole[0]) {
      results.removeIf(old -> inUse.stream().noneMatch(each -> each == old.search));
      results.add(result);
    }
    return result;
  }
}
