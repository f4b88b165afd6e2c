package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** This turn's usage, out of Claude Code's mix of figures for a message, a result and a session. */
final class ClaudeUsage {
  /** The session's cost before this turn. */
  private Optional<BigDecimal> earlierCost;

  private Usage ofResults = Usage.UNKNOWN;
  private Usage sinceLastResult = Usage.UNKNOWN;
  private Json started = Json.MISSING;
  private final Map<String, Boolean> subagentMessages = Records.boundedMap();

  ClaudeUsage(Optional<Session> session) {
    earlierCost =
        session.isEmpty()
            ? Optional.of(BigDecimal.ZERO)
            : session.map(Session::usage).filter(usage -> !usage.partial()).flatMap(Usage::costUsd);
  }

  void turnBegins() {
    ofResults = Usage.UNKNOWN;
    sinceLastResult = Usage.UNKNOWN;
  }

  /**
   * A subagent has no stream events, and each of its blocks repeats its message's first figures.
   */
  void subagentSpoke(Json message, Out out) {
    if (subagentMessages.put(message.string("id"), true) == null) {
      add(message.get("usage"), out);
    }
  }

  void messageStarted(Json usage) {
    started = usage;
  }

  void messageEnded(Json usage, Out out) {
    add(started.with("output_tokens", usage.integer("output_tokens")), out);
    started = Json.MISSING;
  }

  /** Gives a running figure, which lacks the cost until the result comes. */
  private void add(Json usage, Out out) {
    sinceLastResult = sinceLastResult.plus(ofApi(usage, Optional.empty()));
    out.usage(ofResults.plus(sinceLastResult).asPartial());
  }

  void result(Json result, Out out) {
    Optional<BigDecimal> totalCost = result.decimal("total_cost_usd");
    Usage usage = ofModels(result.get("model_usage_since_last_result"));
    if (!usage.hasFigures()) {
      usage =
          ofApi(
              result.get("usage"),
              totalCost
                  .flatMap(total -> earlierCost.map(total::subtract))
                  .filter(cost -> cost.signum() >= 0));
    }
    earlierCost = totalCost;
    ofResults = ofResults.plus(usage);
    sinceLastResult = Usage.UNKNOWN;
    out.usage(ofResults);
    sessionTotals(result, out);
  }

  /**
   * A turn that Claude Code started itself counts for the session, and for no turn of the host's.
   */
  void othersResult(Json result, Out out) {
    earlierCost = result.decimal("total_cost_usd");
    sessionTotals(result, out);
  }

  private static void sessionTotals(Json result, Out out) {
    Usage totals = ofModels(result.get("modelUsage"));
    if (totals.hasFigures()) {
      out.sessionUsage(totals);
    }
  }

  private static Usage ofModels(Json byModel) {
    return byModel.fields().values().stream()
        .map(
            model ->
                new Usage(
                    model.integer("inputTokens"),
                    model.integer("cacheReadInputTokens"),
                    model.integer("cacheCreationInputTokens"),
                    Records.without(model.integer("outputTokens"), model.integer("thinkingTokens")),
                    model.integer("thinkingTokens"),
                    model.decimal("costUSD"),
                    false))
        .reduce(Usage.UNKNOWN, Usage::plus);
  }

  private static Usage ofApi(Json usage, Optional<BigDecimal> cost) {
    OptionalLong thinking = usage.get("output_tokens_details").integer("thinking_tokens");
    return new Usage(
        usage.integer("input_tokens"),
        usage.integer("cache_read_input_tokens"),
        usage.integer("cache_creation_input_tokens"),
        Records.without(usage.integer("output_tokens"), thinking),
        thinking,
        cost,
        false);
  }
}
