package dev.agentcli.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The SDK's threads: named daemons that end with their task, and one timer that ends when idle. */
public final class Threads {
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, task -> create("timer", task));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
    TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
    TIMER.allowCoreThreadTimeOut(true);
  }

  private Threads() {}

  public static Thread create(String name, Runnable task) {
    Thread thread = new Thread(task, "agentcli-" + name);
    thread.setDaemon(true);
    return thread;
  }

  public static void start(String name, Runnable task) {
    create(name, task).start();
  }

  /** Runs the task on the shared timer, so it must not block or call anyone else's code. */
  public static Future<?> after(Duration delay, Runnable task) {
    return TIMER.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
  }

  public static boolean isJvmShuttingDown() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException e) {
      return true;
    }
  }
}
