package dev.agentcli.internal.tree;

import dev.agentcli.internal.tree.Search.Found;
import dev.agentcli.spi.Machine.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A directory in which a search reads only the folders that have changed since it last ran, and
 * finds what a walk would. Checking each folder's times would cost a system call a folder, and miss
 * a change within one tick of the clock. Thread-safe.
 */
final class WatchedTree {
  private static final Logger LOG = LoggerFactory.getLogger(WatchedTree.class);
  private static final int MAX_SEARCHES = 12;

  private final WatchBudget budget;
  private final ReentrantLock lock = new ReentrantLock();
  private final Folder root;

  /** The most recent last. */
  private final List<Search> searches = new ArrayList<>();

  private @Nullable Watches watches;
  private List<String> mounts = List.of();
  private boolean used;
  private boolean closed;

  WatchedTree(Path root, WatchBudget budget) {
    this.root = new Folder(root);
    this.budget = budget;
  }

  /** Empty if the directory has to be walked. */
  Optional<List<Found>> search(Search search, Runnable checkNotStopped) {
    try {
      while (!lock.tryLock(50, TimeUnit.MILLISECONDS)) {
        checkNotStopped.run();
      }
      try {
        if (closed || !Files.isDirectory(root.path, LinkOption.NOFOLLOW_LINKS)) {
          return Optional.empty();
        }
        used = true;
        Watches current = catchUp();
        return root.key == null
            ? Optional.empty()
            : Optional.of(find(remember(search), current, checkNotStopped));
      } catch (IOException | OutOfMemoryError e) {
        LOG.debug("Cannot watch {}, so each search walks it", root.path, e);
        close();
      } finally {
        lock.unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return Optional.empty();
  }

  private Watches catchUp() throws IOException, InterruptedException {
    List<String> now = MountTable.of(root.path);
    if (watches == null) {
      watches = new Watches(budget);
    }
    if (!watches.catchUp() || !now.equals(mounts)) {
      root.forgetAll();
    }
    mounts = now;
    // Nothing reports that the directory, or one above it, was replaced.
    watches.watch(root);
    return watches;
  }

  /** The equal search that has run before, or else this one. */
  private Search remember(Search search) {
    int at = searches.indexOf(search);
    Search known = at < 0 ? search : searches.remove(at);
    searches.add(known);
    if (searches.size() > MAX_SEARCHES) {
      searches.remove(0);
    }
    return known;
  }

  private List<Found> find(Search search, Watches current, Runnable checkNotStopped)
      throws IOException {
    List<Found> found = new ArrayList<>();
    Deque<Folder> pending = new ArrayDeque<>();
    if (search.take(root.path, Kind.DIRECTORY, found)) {
      pending.add(root);
    }
    for (Folder folder = pending.pollLast(); folder != null; folder = pending.pollLast()) {
      checkNotStopped.run();
      Folder.Result result = folder.search(search, searches, current);
      result.found().forEach(found::add);
      result.entered().forEach(pending::add);
    }
    return found;
  }

  /** Gives up the watches if there was no search since the last call. It waits for none. */
  boolean closeIfUnused() {
    if (!lock.tryLock()) {
      return false;
    }
    try {
      if (!used) {
        close();
      }
      used = false;
      return closed;
    } finally {
      lock.unlock();
    }
  }

  private void close() {
    closed = true;
    root.forgetAll();
    Watches open = watches;
    watches = null;
    try {
      if (open != null) {
        open.close();
      }
    } catch (IOException e) {
      LOG.warn("Cannot stop watching {}", root.path, e);
    }
  }
}
