package dev.agentcli.internal.tree;

import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.tree.Search.Found;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Machine.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Searches directories: a large one on this Linux machine by watching it, and any other by a walk.
 * All agents share the watches, since the system limits them for each user.
 */
final class Trees {
  static final Trees SHARED = new Trees(5000, new WatchBudget(), Scheduler.system());

  /** Each takes a thread, and one of the user's 128 inotify instances. */
  private static final int MAX_TREES = 16;

  private static final Duration IDLE = Duration.ofMinutes(15);

  private final int large;
  private final WatchBudget budget;
  private final Scheduler scheduler;
  private final Map<Path, WatchedTree> watched = new ConcurrentHashMap<>();

  /** A tree is large if a search meets more than this many entries. */
  Trees(int large, WatchBudget budget, Scheduler scheduler) {
    this.large = large;
    this.budget = budget;
    this.scheduler = scheduler;
  }

  List<Found> search(Machine machine, Path root, Search search, Runnable checkNotStopped)
      throws IOException {
    if (machine.equals(Machine.local()) && machine.system() == Machine.OperatingSystem.LINUX) {
      if (!watched.containsKey(root)) {
        Walk small = new Walk(search, checkNotStopped, large);
        machine.walk(root, small);
        if (small.left >= 0) {
          return small.found;
        }
      }
      WatchedTree tree = tree(root);
      Optional<List<Found>> found =
          tree == null ? Optional.empty() : tree.search(search, checkNotStopped);
      if (found.isPresent()) {
        return found.get();
      }
    }
    Walk whole = new Walk(search, checkNotStopped, Long.MAX_VALUE);
    machine.walk(root, whole);
    return whole.found;
  }

  private synchronized @Nullable WatchedTree tree(Path root) {
    if (!watched.containsKey(root) && watched.size() < MAX_TREES) {
      WatchedTree tree = new WatchedTree(root, budget);
      closeWhenIdle(root, tree);
      watched.put(root, tree);
    }
    return watched.get(root);
  }

  private void closeWhenIdle(Path root, WatchedTree tree) {
    scheduler.after(
        IDLE,
        () -> {
          if (tree.closeIfUnused()) {
            watched.remove(root);
          } else {
            closeWhenIdle(root, tree);
          }
        });
  }

  /** Enters no more folders once it has met this many entries. */
  private static final class Walk implements BiPredicate<Path, Kind> {
    final List<Found> found = new ArrayList<>();
    long left;
    private final Search search;
    private final Runnable checkNotStopped;

    Walk(Search search, Runnable checkNotStopped, long limit) {
      this.search = search;
      this.checkNotStopped = checkNotStopped;
      left = limit;
    }

    @Override
    public boolean test(Path path, Kind kind) {
      checkNotStopped.run();
      return --left >= 0 && search.take(path, kind, found);
    }
  }
}
