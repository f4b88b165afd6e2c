package dev.agentcli.spi;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Failure;
import dev.agentcli.TurnResult;

/** A protocol's judgement of its turn. */
public sealed interface Verdict {
  static Verdict completed(String text) {
    return new Completed(text);
  }

  static Verdict failed(Failure.Kind kind, String message) {
    return new Failed(Failure.of(kind, message));
  }

  /** The CLI gave evidence of a finish. The text is the model's whole final message. */
  record Completed(String text) implements Verdict {
    public Completed {
      requireNonNull(text, "text");
    }
  }

  /** The turn went badly. */
  record Failed(Failure failure) implements Verdict {
    public Failed {
      requireNonNull(failure, "failure");
    }
  }

  /**
   * The CLI failed to start for a passing reason, and provably reached no model. The loop plans and
   * starts it again a few times before it gives this failure.
   */
  record FalseStart(Failure failure) implements Verdict {
    public FalseStart {
      requireNonNull(failure, "failure");
    }
  }

  /** The CLI says that it was cancelled. */
  record Cancelled() implements Verdict {}

  /** A deadline passed. From a protocol, that is the CLI's own: {@code ENGINE}. */
  record TimedOut(TurnResult.Deadline deadline) implements Verdict {}
}
