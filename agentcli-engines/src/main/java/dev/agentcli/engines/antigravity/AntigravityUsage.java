package dev.agentcli.engines.antigravity;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.Optional;
import java.util.OptionalLong;

/** A turn's usage, as the sum of its steps'. */
final class AntigravityUsage {
  private Usage usage = Usage.UNKNOWN;
  private boolean partial;

  void update(Json step, Out out) {
    // A subagent's tokens are in no figure.
    partial |= step.string("step_type").equals("subagent");
    if (step.get("usage").isObject() && !step.string("state").equals("ACTIVE")) {
      usage = usage.plus(of(step.get("usage")));
      out.usage(marked(usage));
    }
  }

  /** Takes the result, whose usage covers the whole conversation. */
  void result(Json result, boolean resuming, Out out) {
    Usage totals = of(result.get("usage"));
    if (totals.totalTokens().orElse(0) > 0) {
      if (!usage.hasFigures() && !resuming) {
        out.usage(marked(totals));
      }
      out.sessionUsage(marked(totals));
    }
  }

  private Usage marked(Usage figures) {
    return partial ? figures.asPartial() : figures;
  }

  private static Usage of(Json usage) {
    OptionalLong thinking = usage.integer("thinking_tokens");
    return new Usage(
        usage.integer("input_tokens"),
        usage.integer("cache_read_tokens"),
        OptionalLong.empty(),
        Records.without(usage.integer("output_tokens"), thinking),
        thinking,
        Optional.empty(),
        false);
  }
}
