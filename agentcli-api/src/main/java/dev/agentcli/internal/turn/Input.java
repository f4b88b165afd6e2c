package dev.agentcli.internal.turn;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** All that can happen to a {@link CliProcess}. */
sealed interface Input {
  /** A warm process gets its next turn. */
  record Begin(Attempt turn) implements Input {}

  /** The protocol has something to handle: a record, the host's reply, or a callback. */
  record Call(Json raw, long bytes, Consumer<Out> action) implements Input {}

  /** The host has a message for the running turn. */
  record Steer(Attempt turn, String text, CompletableFuture<Boolean> taken) implements Input {}

  /** The protocol has given its verdict. */
  record Finish() implements Input {}

  /** The protocol has seen the final record, or has seen the CLI go on after it. */
  record ExpectExit(boolean expected) implements Input {}

  /** A cancel or a deadline, which is the verdict unless the turn had finished. */
  record Interrupt(Attempt turn, Verdict reason) implements Input {}

  /** A cap or a fault, which is the verdict even then. */
  record Abort(Verdict verdict) implements Input {}

  /** The timer of the current state has run out. */
  record Timeout() implements Input {}

  /** The CLI's own process has ended. */
  record Exit() implements Input {}

  /** Its conversation has no more use for the process. */
  record Close() implements Input {}

  /** The protocol has sent all that it had to say about a stop. */
  record Notified() implements Input {}

  /** Every process has been stopped, and the pipes are drained. */
  record CleanedUp(Cleanup cleanup, ExitStatus status) implements Input {}
}
