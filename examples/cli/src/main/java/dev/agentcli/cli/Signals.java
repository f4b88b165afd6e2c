package dev.agentcli.cli;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Makes SIGINT and SIGTERM cancel the turn, and lets its result be printed before the JVM ends. */
final class Signals {
  private static final long LONGEST_WAIT_SECONDS = 60;

  private static volatile boolean turnStarted;
  private static volatile boolean received;

  private Signals() {}

  static int cancelling(IntSupplier command) {
    Thread main = Thread.currentThread();
    CountDownLatch done = new CountDownLatch(1);
    Runnable onSignal =
        () -> {
          if (done.getCount() > 0) {
            received = true;
            main.interrupt();
            try {
              done.await(turnStarted ? LONGEST_WAIT_SECONDS : 1, TimeUnit.SECONDS);
            } catch (InterruptedException e) {
              Thread.currentThread().interrupt();
            }
            Runtime.getRuntime().halt(Main.CANCELLED);
          }
        };
    Runtime.getRuntime().addShutdownHook(new Thread(onSignal, "cancel"));
    try {
      return command.getAsInt();
    } finally {
      done.countDown();
    }
  }

  /** From here on there is a result to wait for. Before, the wait may be on stdin, and endless. */
  static void turnStarts() {
    turnStarted = true;
  }

  static boolean received() {
    return received;
  }
}
