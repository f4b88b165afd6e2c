package dev.agentcli.testkit.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;

/** The testkit's threads are named daemons. */
public final class Threads {
  private Threads() {}

  public static ThreadFactory named(String job) {
    return task -> {
      Thread thread = new Thread(task, "agentcli-testkit-" + job);
      thread.setDaemon(true);
      return thread;
    };
  }

  public static Thread start(String job, Runnable task) {
    Thread thread = named(job).newThread(task);
    thread.start();
    return thread;
  }

  /** Waits for a future that cannot fail. */
  public static void await(CompletableFuture<?> future) throws InterruptedException {
    try {
      future.get();
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    }
  }
}
