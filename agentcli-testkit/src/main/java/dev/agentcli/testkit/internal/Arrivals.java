package dev.agentcli.testkit.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Waits for a list to grow. */
public final class Arrivals {
  /** How long the testkit waits for something that should come soon. */
  public static final Duration PATIENCE = Duration.ofSeconds(60);

  private Arrivals() {}

  /** The monitor guards the list, and is notified of each addition. */
  public static <T> T await(Object monitor, List<T> list, int index, String noun)
      throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    synchronized (monitor) {
      while (list.size() <= index) {
        long left = deadline - System.nanoTime();
        if (left <= 0) {
          throw new AssertionError(noun + " " + index + " never came; there are " + list.size());
        }
        TimeUnit.NANOSECONDS.timedWait(monitor, left);
      }
      return list.get(index);
    }
  }
}
