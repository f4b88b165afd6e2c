package dev.agentcli.internal.turn;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One turn on one process, and how it is decided. Guarded by the process's lock. */
final class Attempt {
  /**
   * How an attempt ended. Without a stop the status is unknown and the clean-up deferred.
   *
   * @param unheard whether the process printed nothing for this turn and was sent none of it
   * @param lost why the link to a process elsewhere was lost, if it was
   */
  record Ending(
      Verdict verdict,
      ExitStatus status,
      Cleanup cleanup,
      String stderr,
      long records,
      boolean unheard,
      Optional<String> lost) {}

  final RunningTurn handle;
  final TurnLog log;
  final Consumer<Ending> onEnd;

  /** The protocol's verdict, which it may still replace. */
  @Nullable Verdict finished;

  /** The host's or an abort's verdict, which outranks the protocol's. */
  @Nullable Verdict settled;

  long records;
  long textsBefore;

  /** Whether the CLI has shown the hook a call. */
  boolean hooked;

  Attempt(RunningTurn handle, TurnLog log, Consumer<Ending> onEnd) {
    this.handle = handle;
    this.log = log;
    this.onEnd = onEnd;
  }

  void settle(Verdict verdict) {
    if (settled == null) {
      settled = verdict;
    }
  }

  /** The strongest verdict, given the protocol's view of the exit. */
  Verdict verdict(Verdict otherwise) {
    if (settled != null) {
      return settled;
    }
    Verdict verdict = finished != null ? finished : otherwise;
    boolean unexplained =
        verdict instanceof Verdict.Failed failed
            && failed.failure().kind() == Failure.Kind.INCOMPLETE;
    if (log.isAnswerInDoubt() && (verdict instanceof Verdict.Completed || unexplained)) {
      return Verdict.failed(
          Failure.Kind.PROTOCOL,
          "A record that could have been the answer or an error was too long or broken");
    }
    return verdict;
  }
}
