package dev.agentcli.internal.concurrent;

import dev.agentcli.AgentException;
import java.time.Duration;

/**
 * The loop's clock, timers and threads. Tests have one that does not wait and can be made to fail.
 */
public interface Scheduler {
  static Scheduler system() {
    return SystemScheduler.INSTANCE;
  }

  /** A task that has not run yet. */
  interface Timer {
    void cancel();
  }

  long nanoTime();

  /**
   * Runs the task on the one timer thread, so it must not block or call the user's code.
   *
   * @throws AgentException if no timer is pending and that thread cannot be made
   */
  Timer after(Duration delay, Runnable task);

  /** Runs the task on a thread of its own, and says whether one could be made. */
  boolean tryStart(String name, Runnable task);

  /** Keeps the timer thread until cancelled, so that no other method can fail meanwhile. */
  default Timer reserve() {
    return after(Duration.ofDays(36_500), () -> {});
  }

  /** Runs the task on a thread of its own, as soon as one can be made. */
  default void execute(String name, Runnable task) {
    if (!tryStart(name, task)) {
      after(Duration.ofMillis(100), () -> execute(name, task));
    }
  }
}
