package dev.agentcli.internal.tree;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.nio.file.StandardWatchEventKinds.OVERFLOW;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** One inotify instance, which has folders forget what has changed. Not thread-safe. */
final class Watches {
  private static final int SECONDS_FOR_MARK = 10;

  private final WatchService service = FileSystems.getDefault().newWatchService();
  private final Map<WatchKey, Folder> folders = new HashMap<>();
  private final WatchBudget budget;

  Watches(WatchBudget budget) throws IOException {
    this.budget = budget;
  }

  /** Watches what is now at the folder's path. If that is gone or closed, it stays unwatched. */
  void watch(Folder folder) throws IOException {
    WatchKey key;
    try {
      // A change of permissions comes as ENTRY_MODIFY.
      key = folder.path.register(service, ENTRY_CREATE, ENTRY_DELETE, ENTRY_MODIFY);
    } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException e) {
      folder.forgetAll();
      return;
    }
    Folder earlier = folders.get(key);
    if (earlier == null) {
      budget.take();
    } else if (earlier != folder) {
      // It has moved, or is mounted twice.
      earlier.forgetAll();
    }
    if (!key.equals(folder.key)) {
      folder.forgetAll();
    }
    folders.put(key, folder);
    folder.key = key;
  }

  /** Applies every change that was made before this call. False if some may have been lost. */
  boolean catchUp() throws IOException, InterruptedException {
    WatchKey mark = mark();
    List<WatchKey> changed = new ArrayList<>();
    try {
      for (WatchKey key = next(); !key.equals(mark); key = next()) {
        changed.add(key);
      }
      return mark.pollEvents().stream().noneMatch(event -> event.kind() == OVERFLOW);
    } finally {
      mark.cancel();
      // Not sooner: a key that is reset could queue behind the mark with an event from before it.
      changed.forEach(this::apply);
    }
  }

  /** The JDK delivers events on a thread of its own, in order. So one of ours follows them all. */
  private WatchKey mark() throws IOException {
    Path folder = Files.createTempDirectory("agentcli-mark-");
    try {
      WatchKey key = folder.register(service, ENTRY_CREATE);
      Files.delete(Files.createFile(folder.resolve("mark")));
      return key;
    } finally {
      Files.delete(folder);
    }
  }

  private WatchKey next() throws IOException, InterruptedException {
    WatchKey key = service.poll(SECONDS_FOR_MARK, TimeUnit.SECONDS);
    if (key == null) {
      throw new IOException("no event came in " + SECONDS_FOR_MARK + " s");
    }
    return key;
  }

  private void apply(WatchKey key) {
    Folder folder = folders.get(key);
    if (folder == null) {
      return;
    }
    for (WatchEvent<?> event : key.pollEvents()) {
      if (event.context() instanceof Path name) {
        folder.forget(name);
      } else {
        folder.forgetAll();
      }
    }
    if (!key.reset()) {
      folder.forgetAll();
      folders.remove(key);
      budget.give(1);
    }
  }

  void close() throws IOException {
    budget.give(folders.size());
    service.close();
  }
}
