package dev.agentcli.process.os;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** The timer that all runs share, and waits that an interrupt neither shortens nor gets lost in. */
public final class Background {
  /** How long a thread or the watchdog stays when there is no work for it. */
  public static final Duration IDLE = Duration.ofSeconds(1);

  private static final long LONGEST_POLL_MILLIS = 20;
  private static final ScheduledThreadPoolExecutor TIMER = timer();

  private static int users;

  private Background() {}

  /** Starts the timer's thread and keeps it, so that ending a run never needs a new one. */
  public static synchronized void acquire() {
    TIMER.allowCoreThreadTimeOut(false);
    try {
      TIMER.prestartCoreThread();
      users++;
    } finally {
      TIMER.allowCoreThreadTimeOut(users == 0);
    }
  }

  public static synchronized void release() {
    TIMER.allowCoreThreadTimeOut(--users == 0);
  }

  private static ScheduledThreadPoolExecutor timer() {
    ScheduledThreadPoolExecutor timer =
        new ScheduledThreadPoolExecutor(1, task -> thread("timer", task));
    timer.setKeepAliveTime(IDLE.toMillis(), TimeUnit.MILLISECONDS);
    timer.allowCoreThreadTimeOut(true);
    timer.setRemoveOnCancelPolicy(true);
    return timer;
  }

  /** A shared thread, which keeps nothing of the caller that happened to start it. */
  public static Thread thread(String name, Runnable task) {
    Thread thread = new Thread(null, task, "agentcli-process-" + name, 0, false);
    thread.setContextClassLoader(Background.class.getClassLoader());
    thread.setDaemon(true);
    return thread;
  }

  /** Runs a task that does not block, later. */
  public static Future<?> after(Duration delay, Runnable task) {
    return TIMER.schedule(task, delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  /** Repeats a check that does not block, at growing intervals, until it holds. */
  public static void until(BooleanSupplier done) {
    until(done, 1);
  }

  private static void until(BooleanSupplier done, long millis) {
    Future<?> unused =
        after(
            Duration.ofMillis(millis),
            () -> {
              if (!done.getAsBoolean()) {
                until(done, Math.min(2 * millis, LONGEST_POLL_MILLIS));
              }
            });
  }

  /** Waits up to the limit, and says whether the future is done. */
  public static boolean await(CompletableFuture<?> future, Duration limit) {
    Deadline deadline = Deadline.after(limit);
    boolean interrupted = false;
    while (!future.isDone() && !deadline.hasPassed()) {
      try {
        future.get(deadline.remaining().toNanos(), TimeUnit.NANOSECONDS);
      } catch (InterruptedException e) {
        interrupted = true;
      } catch (ExecutionException | TimeoutException e) {
        break;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return future.isDone();
  }

  public static void pause(Duration time) {
    await(new CompletableFuture<>(), time);
  }
}
