package dev.agentcli.internal.event;

import dev.agentcli.Failure;
import dev.agentcli.internal.config.TurnRequest;
import java.math.BigDecimal;
import java.util.Optional;

/** Compares what a turn has used with its caps. */
public final class Caps {
  public static final Failure NO_PRICE =
      new Failure(
          Failure.Kind.LIMIT_REACHED,
          "The CLI knows no price for this model, so the cost cap cannot be kept. Cap the tokens or the steps instead",
          false,
          Optional.empty(),
          "");

  private final TurnLog log;
  private final TurnRequest request;
  private boolean unpriced;

  Caps(TurnLog log) {
    this.log = log;
    request = log.request();
  }

  void unpriced() {
    unpriced = true;
  }

  /** The failure for a cap that the turn has passed, or that cannot be kept. */
  public Optional<Failure> passed() {
    if (request.maxSteps().isPresent() && log.toolCalls() > request.maxSteps().getAsInt()) {
      return exceeded(request.maxSteps().getAsInt() + " steps");
    } else if (request.maxTokens().isPresent()
        && log.usage().totalTokens().orElse(0) > request.maxTokens().getAsLong()) {
      return exceeded(request.maxTokens().getAsLong() + " tokens");
    } else if (request.maxCost().isEmpty()) {
      return Optional.empty();
    }
    BigDecimal cap = request.maxCost().get();
    return log.usage().costUsd().orElse(BigDecimal.ZERO).compareTo(cap) > 0
        ? exceeded("$" + cap.toPlainString())
        : Optional.of(NO_PRICE).filter(failure -> unpriced);
  }

  private static Optional<Failure> exceeded(String cap) {
    return Optional.of(Failure.of(Failure.Kind.LIMIT_REACHED, "The turn passed its cap of " + cap));
  }

  /** Whether the turn has a cost cap, and has used tokens for which no cost was reported. */
  public boolean isCostUnchecked() {
    return request.maxCost().isPresent()
        && log.usage().hasFigures()
        && log.usage().costUsd().isEmpty();
  }
}
