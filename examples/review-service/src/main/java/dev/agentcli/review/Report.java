package dev.agentcli.review;

import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.TypedResult;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How a review ended. It has a review if the turn completed, a problem if the turn failed, and
 * otherwise may say who cancelled it.
 */
record Report(
    Outcome outcome,
    @Nullable Review review,
    @Nullable Problem problem,
    @Nullable Canceller cancelledBy,
    OptionalLong tokens,
    Optional<BigDecimal> costUsd) {

  enum Canceller {
    USER,
    SHUTDOWN
  }

  /** A failure without the CLI's standard error, which is not for the browser. */
  record Problem(
      Failure.Kind kind, String message, boolean retryable, Optional<Long> retryAfterSeconds) {
    static Problem of(Failure failure) {
      return new Problem(
          failure.kind(),
          failure.message(),
          failure.retryable(),
          failure.retryAfter().map(delay -> delay.plusMillis(999).toSeconds()));
    }
  }

  static Report of(TypedResult<Review> result, Canceller canceller) {
    return new Report(
        result.outcome(),
        result.isCompleted() ? result.value() : null,
        result.failure().map(Problem::of).orElse(null),
        result.outcome() == Outcome.CANCELLED ? canceller : null,
        result.usage().totalTokens(),
        result.usage().costUsd());
  }
}
