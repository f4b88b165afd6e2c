package dev.agentcli.internal.tree;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The folders that this JVM may watch. The user's editor and the CLIs need watches too. */
class WatchBudget {
  private static final int MOST = 250_000;

  private int limit = -1;
  private int used;

  /** Half of what the system gives each user. */
  int limit() throws IOException {
    String allowed = Files.readAllLines(Path.of("/proc/sys/fs/inotify/max_user_watches")).get(0);
    return Math.min(MOST, Integer.parseInt(allowed) / 2);
  }

  synchronized void take() throws IOException {
    limit = limit < 0 ? limit() : limit;
    if (used == limit) {
      throw new IOException("agentcli watches at most " + limit + " folders");
    }
    used++;
  }

  synchronized void give(int count) {
    used -= count;
  }
}
