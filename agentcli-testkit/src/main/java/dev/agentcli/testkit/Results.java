package dev.agentcli.testkit;

import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/**
 * Results for unit tests of code that takes one. For more than these give, use {@link
 * TurnResult#builder}.
 */
public final class Results {
  private Results() {}

  /** A completed turn with this answer, a session of the engine "fake", and some usage. */
  public static TurnResult completed(String text) {
    return start(Outcome.COMPLETED, ExitStatus.exited(0)).text(text).build();
  }

  /** A failed turn that is retryable if its kind usually is. */
  public static TurnResult failed(Failure.Kind kind, String message) {
    return failed(Failure.of(kind, message));
  }

  public static TurnResult failed(Failure failure) {
    return start(Outcome.FAILED, ExitStatus.exited(1)).failure(failure).build();
  }

  public static TurnResult rateLimited(Duration retryAfter) {
    return failed(Failure.of(Failure.Kind.RATE_LIMITED, "Rate limited").retryingAfter(retryAfter));
  }

  public static TurnResult cancelled() {
    return start(Outcome.CANCELLED, ExitStatus.signalled(15)).build();
  }

  public static TurnResult timedOut(TurnResult.Deadline deadline) {
    return start(Outcome.TIMED_OUT, ExitStatus.signalled(15)).deadline(deadline).build();
  }

  private static TurnResult.Builder start(Outcome outcome, ExitStatus status) {
    Usage usage = Usage.of(100, 20);
    return TurnResult.builder(outcome)
        .session(new Session("fake", UUID.randomUUID().toString(), Optional.empty(), usage))
        .usage(usage)
        .exitStatus(status);
  }
}
