package dev.agentcli.internal.turn;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.EventBuffer;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.host.Approvals;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One turn's share of a process: what it reported, what it asked, and how it was decided. */
final class Attempt {
  /**
   * How a turn ended. Without a stop the status is unknown and the clean-up deferred.
   *
   * @param unheard whether the process printed nothing for this turn and was sent none of it
   */
  record Ending(
      Verdict verdict,
      ExitStatus status,
      Cleanup cleanup,
      String stderr,
      long records,
      boolean unheard) {}

  final TurnRequest request;
  final TurnLog log;
  final EventBuffer events;
  final Approvals approvals;
  final Consumer<Ending> onEnd;
  final long startedAt = System.nanoTime();

  /** The verdict that nothing can change: the host's, an abort's, or a warm turn's own. */
  private final AtomicReference<@Nullable Verdict> settled = new AtomicReference<>();

  volatile boolean finalRecordSeen;

  // Guarded by the dialogue's lock.
  @Nullable Verdict finished;
  long records;
  int rejections;
  long textsBefore;

  Attempt(
      TurnRequest request,
      TurnLog log,
      EventBuffer events,
      Function<Attempt, Approvals> approvals,
      Consumer<Ending> onEnd) {
    this.request = request;
    this.log = log;
    this.events = events;
    this.onEnd = onEnd;
    this.approvals = approvals.apply(this);
  }

  /** Makes this the verdict, unless another came first. */
  boolean settle(Verdict verdict) {
    return settled.compareAndSet(null, verdict);
  }

  Optional<Verdict> settled() {
    return Optional.ofNullable(settled.get());
  }

  /** How long it is since the CLI last waited for the host, or this turn began. */
  long nanosSinceWaitingForHost() {
    return Math.min(events.nanosSinceBlocked(), approvals.nanosSinceWaiting());
  }

  /** The protocol's verdict, unless a record that mattered was lost. */
  Verdict doubting(Verdict verdict) {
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
