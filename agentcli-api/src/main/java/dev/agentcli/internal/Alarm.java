package dev.agentcli.internal;

import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A timer with at most one task pending. The task runs on the shared timer and must not block. */
final class Alarm {
  private @Nullable Future<?> pending;
  private boolean closed;

  synchronized void set(Duration delay, Runnable task) {
    clear();
    if (!closed) {
      pending = Threads.after(delay, task);
    }
  }

  synchronized void clear() {
    if (pending != null) {
      pending.cancel(false);
      pending = null;
    }
  }

  /** Clears it for good, even against a task that is setting it again. */
  synchronized void close() {
    closed = true;
    clear();
  }
}
