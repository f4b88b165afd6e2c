package dev.agentcli.cli;

import dev.agentcli.Turn;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Gives the console to one request of the agent's at a time, and nothing is drawn over it. */
final class Dialog {
  /** Shows the request, reads the person's answer and gives it. */
  interface Exchange {
    void run(Keyboard keyboard) throws InterruptedException;
  }

  final Console console;
  final Keyboard keyboard;
  private volatile @Nullable Turn turn;

  Dialog(Keyboard keyboard, Console console) {
    this.keyboard = keyboard;
    this.console = console;
  }

  /** Names the turn that Ctrl-C cancels, at a request or not. */
  void attend(Turn running) {
    turn = running;
    keyboard.onCtrlC(running::cancel);
  }

  /**
   * Runs the exchange, and ends it if the request is withdrawn.
   *
   * @param stop what Ctrl-C does if no turn was named
   */
  void hold(CompletionStage<Void> whenWithdrawn, Exchange exchange, Runnable stop) {
    CompletableFuture<Void> withdrawn = whenWithdrawn.toCompletableFuture();
    synchronized (console) {
      if (withdrawn.isDone()) {
        return;
      }
      CompletableFuture<Void> watch = withdrawn.thenRun(Thread.currentThread()::interrupt);
      try {
        exchange.run(keyboard);
      } catch (InterruptedException e) {
        if (!withdrawn.isDone()) {
          Optional.ofNullable(turn).ifPresentOrElse(Turn::cancel, stop);
        }
      } finally {
        watch.cancel(false);
      }
    }
  }
}
