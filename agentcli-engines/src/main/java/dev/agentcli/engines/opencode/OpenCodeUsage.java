package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.Out;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;

/** Adds up the steps of one turn. */
final class OpenCodeUsage {
  /** OpenCode works a cost out in binary floating point. */
  private static final int COST_DECIMALS = 12;

  private Usage usage = Usage.UNKNOWN;
  private boolean delegated;
  private boolean hasHiddenSteps;

  /** Takes a step that {@code run} printed. */
  void add(Json step, Out out) {
    Json tokens = step.get("tokens");
    Optional<BigDecimal> cost = step.decimal("cost").map(OpenCodeUsage::rounded);
    // It gives a cost of zero for a model that it has no price for.
    if (tokens.integer("output").orElse(0) > 0 && cost.filter(sum -> sum.signum() > 0).isEmpty()) {
      out.unpriced();
    }
    usage =
        usage.plus(
            new Usage(
                tokens.integer("input"),
                tokens.get("cache").integer("read"),
                tokens.get("cache").integer("write"),
                tokens.integer("output"),
                tokens.integer("reasoning"),
                cost,
                !tokens.isObject()));
    out.usage(turn());
  }

  private static BigDecimal rounded(BigDecimal cost) {
    return cost.scale() > COST_DECIMALS
        ? cost.setScale(COST_DECIMALS, RoundingMode.HALF_UP).stripTrailingZeros()
        : cost;
  }

  /** Takes a step that only the plugin told of. */
  void addReported(Json step, Out out) {
    hasHiddenSteps = true;
    add(step, out);
  }

  /** A subagent has run, whose steps only the plugin can tell of. */
  void delegated() {
    delegated = true;
  }

  boolean isReported() {
    return hasHiddenSteps;
  }

  Usage turn() {
    return delegated && !hasHiddenSteps ? usage.asPartial() : usage;
  }
}
