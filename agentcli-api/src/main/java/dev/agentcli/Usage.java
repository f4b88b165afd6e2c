package dev.agentcli;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Tokens and cost. The counts are disjoint, and what the CLI does not tell is absent, not zero. It
 * has no bean getter, so a mapper that knows records and optionals can store it as it is.
 *
 * @param inputTokens input that was neither read from the provider's cache nor written to it
 * @param cachedInputTokens input read from the cache
 * @param cacheWriteTokens input written to the cache
 * @param outputTokens output, less {@code reasoningTokens}
 * @param costUsd the CLI's own estimate
 * @param partial whether the CLI is known to have used more than it reported
 */
public record Usage(
    OptionalLong inputTokens,
    OptionalLong cachedInputTokens,
    OptionalLong cacheWriteTokens,
    OptionalLong outputTokens,
    OptionalLong reasoningTokens,
    Optional<BigDecimal> costUsd,
    boolean partial) {

  /** Nothing is known. */
  public static final Usage UNKNOWN =
      new Usage(
          OptionalLong.empty(),
          OptionalLong.empty(),
          OptionalLong.empty(),
          OptionalLong.empty(),
          OptionalLong.empty(),
          Optional.empty(),
          false);

  /** Input and output counts, with the rest unknown. */
  public static Usage of(long inputTokens, long outputTokens) {
    OptionalLong none = OptionalLong.empty();
    return new Usage(
        OptionalLong.of(inputTokens),
        none,
        none,
        OptionalLong.of(outputTokens),
        none,
        Optional.empty(),
        false);
  }

  /** Whether any count or the cost is present. */
  public boolean hasFigures() {
    return totalTokens().isPresent() || costUsd.isPresent();
  }

  /** The sum of the counts that are present. */
  public OptionalLong totalTokens() {
    return add(
        add(add(inputTokens, cachedInputTokens), cacheWriteTokens),
        add(outputTokens, reasoningTokens));
  }

  /** The sum of both. A count that only one of them has is kept. */
  public Usage plus(Usage other) {
    return new Usage(
        add(inputTokens, other.inputTokens),
        add(cachedInputTokens, other.cachedInputTokens),
        add(cacheWriteTokens, other.cacheWriteTokens),
        add(outputTokens, other.outputTokens),
        add(reasoningTokens, other.reasoningTokens),
        Stream.concat(costUsd.stream(), other.costUsd.stream()).reduce(BigDecimal::add),
        partial || other.partial);
  }

  /** What was used since the earlier total. A count that cannot be derived is absent. */
  public Usage minus(Usage earlier) {
    return new Usage(
        subtract(inputTokens, earlier.inputTokens),
        subtract(cachedInputTokens, earlier.cachedInputTokens),
        subtract(cacheWriteTokens, earlier.cacheWriteTokens),
        subtract(outputTokens, earlier.outputTokens),
        subtract(reasoningTokens, earlier.reasoningTokens),
        costUsd.flatMap(cost -> earlier.costUsd.map(cost::subtract)).filter(c -> c.signum() >= 0),
        partial);
  }

  /** The same figures, marked as less than was used. */
  public Usage asPartial() {
    return new Usage(
        inputTokens,
        cachedInputTokens,
        cacheWriteTokens,
        outputTokens,
        reasoningTokens,
        costUsd,
        true);
  }

  private static OptionalLong add(OptionalLong a, OptionalLong b) {
    return a.isEmpty() ? b : OptionalLong.of(a.getAsLong() + b.orElse(0));
  }

  private static OptionalLong subtract(OptionalLong a, OptionalLong b) {
    return a.isPresent() && b.isPresent() && a.getAsLong() >= b.getAsLong()
        ? OptionalLong.of(a.getAsLong() - b.getAsLong())
        : OptionalLong.empty();
  }
}
