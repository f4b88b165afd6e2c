package dev.agentcli.engines.acp;

import dev.agentcli.ContextUse;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import java.util.OptionalLong;

/** Derives each turn's usage from counts and costs that may be running totals. */
final class AcpUsage {
  /** Agents add costs up in binary floating point. */
  private static final int COST_DECIMALS = 12;

  private final AcpTraits traits;
  private final AcpDecoder decoder;
  private Optional<BigDecimal> sessionCost;
  private Optional<BigDecimal> costBefore = Optional.empty();
  private Optional<BigDecimal> turnCost = Optional.empty();
  private Usage processTokens = Usage.UNKNOWN;
  private Usage tokens = Usage.UNKNOWN;

  AcpUsage(AcpDialect dialect, Request request) {
    traits = dialect.traits();
    decoder = dialect.decoder();
    sessionCost = request.session().map(decoder::earlierCost).orElse(Optional.of(BigDecimal.ZERO));
  }

  void begin() {
    costBefore = sessionCost;
    turnCost = Optional.empty();
    tokens = Usage.UNKNOWN;
  }

  /** Takes a {@code usage_update}. Outside a turn it only says what the session has cost. */
  void update(Json update, boolean inTurn, Out out) {
    if (cost(update) && inTurn) {
      out.usage(turn());
    }
    long used = update.integer("used").orElse(-1);
    if (inTurn && used >= 0) {
      OptionalLong limit = update.integer("size").stream().filter(size -> size > 0).findFirst();
      decoder.context(new ContextUse(used, limit)).ifPresent(out::context);
    }
  }

  private boolean cost(Json update) {
    Json cost = update.get("cost");
    Optional<BigDecimal> total =
        cost.decimal("amount")
            .filter(amount -> cost.string("currency").equals("USD"))
            .map(amount -> amount.setScale(COST_DECIMALS, RoundingMode.HALF_UP));
    if (total.isPresent()) {
      sessionCost = total;
      turnCost =
          costBefore
              .map(total.get()::subtract)
              .filter(spent -> spent.signum() >= 0)
              .map(BigDecimal::stripTrailingZeros);
    }
    return total.isPresent();
  }

  /** Takes the result of a prompt after which the turn goes on. */
  void stopped(Json result, boolean severalSteps) {
    tokens(result, severalSteps);
    if (!result.get("usage").isObject() && traits.counting() != AcpTraits.Counting.PROCESS) {
      tokens = tokens.asPartial();
    }
  }

  void tokens(Json result, boolean severalSteps) {
    Usage reported = decoder.tokens(result, read(result.get("usage")));
    Usage added =
        switch (traits.counting()) {
          case TURN -> reported;
          case LAST_STEP -> severalSteps ? reported.asPartial() : reported;
          case PROCESS -> processTokens.hasFigures() ? reported.minus(processTokens) : reported;
        };
    tokens = tokens.plus(added);
    processTokens = reported.hasFigures() ? reported : processTokens;
  }

  static Usage read(Json usage) {
    OptionalLong input = usage.integer("inputTokens");
    OptionalLong output = usage.integer("outputTokens");
    OptionalLong cached = usage.integer("cachedReadTokens");
    OptionalLong written = usage.integer("cachedWriteTokens");
    OptionalLong thought = usage.integer("thoughtTokens");
    // Agents differ on whether input and output include the other counts, and the total tells.
    if (usage.integer("totalTokens").orElse(-1) == input.orElse(0) + output.orElse(0)) {
      input = Records.without(Records.without(input, cached), written);
      output = Records.without(output, thought);
    }
    return new Usage(input, cached, written, output, thought, Optional.empty(), false);
  }

  Usage turn() {
    OptionalLong none = OptionalLong.empty();
    return tokens.plus(new Usage(none, none, none, none, none, turnCost, false));
  }
}
