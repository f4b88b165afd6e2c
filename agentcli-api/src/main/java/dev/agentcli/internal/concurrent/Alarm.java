package dev.agentcli.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** A timer with at most one task pending. The task runs on the shared timer and must not block. */
public final class Alarm {
  private @Nullable Future<?> pending;
  private boolean closed;

  public synchronized void set(Duration delay, Runnable task) {
    clear();
    if (!closed) {
      pending = Threads.after(delay, task);
    }
  }

  public synchronized void clear() {
    if (pending != null) {
      pending.cancel(false);
      pending = null;
    }
  }

  /** Clears it for good, even against a task that is setting it again. */
  public synchronized void close() {
    closed = true;
    clear();
  }
}
