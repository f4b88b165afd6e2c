package dev.agentcli.process.os;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A moment on the monotonic clock. */
public record Deadline(long start, long nanos) {
  public static Deadline after(Duration time) {
    return new Deadline(System.nanoTime(), Math.max(0, TimeUnit.NANOSECONDS.convert(time)));
  }

  public Duration remaining() {
    return Duration.ofNanos(Math.max(0, nanos - (System.nanoTime() - start)));
  }

  public boolean hasPassed() {
    return remaining().isZero();
  }
}
