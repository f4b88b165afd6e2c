package dev.agentcli.testkit;

import java.util.concurrent.ThreadFactory;

/** The testkit's threads are named daemons. */
final class Threads {
  private Threads() {}

  static ThreadFactory named(String job) {
    return task -> {
      Thread thread = new Thread(task, "agentcli-testkit-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }
}
