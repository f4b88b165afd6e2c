package dev.agentcli.process;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** A moment on the monotonic clock. */
record Deadline(long start, long nanos) {
  static Deadline after(Duration time) {
    return new Deadline(System.nanoTime(), Math.max(0, TimeUnit.NANOSECONDS.convert(time)));
  }

  Duration remaining() {
    return Duration.ofNanos(Math.max(0, nanos - (System.nanoTime() - start)));
  }

  boolean hasPassed() {
    return remaining().isZero();
  }
}
