package dev.agentcli.internal.host;

import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** Runs the user's code, and interrupts it if its answer is no longer wanted. */
final class Interruptible {
  private final Thread thread = Thread.currentThread();
  private boolean done;

  private Interruptible() {}

  /** Runs on this thread, which no interrupt reaches afterwards. */
  @SuppressWarnings("FutureReturnValueIgnored") // An interrupt cannot fail.
  static <R> R run(CompletionStage<?> unwanted, Supplier<R> code) {
    Interruptible running = new Interruptible();
    unwanted.thenRun(running::interrupt);
    try {
      return code.get();
    } finally {
      running.finish();
    }
  }

  private synchronized void interrupt() {
    if (!done) {
      thread.interrupt();
    }
  }

  private synchronized void finish() {
    done = true;
    Thread.interrupted();
  }
}
