package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;

/** What we ask of Gemini CLI, and what we allow it. */
final class GeminiPolicy implements AcpPolicy {
  private final PathScope scope;
  private final String instructions;

  GeminiPolicy(PathScope scope, String instructions) {
    this.scope = scope;
    this.instructions = instructions;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    return scope.isCurrent(probes);
  }

  /** The model is a flag, and the session reports an alias by the name that it stands for. */
  @Override
  public List<Choice> choices(Request request) {
    return List.of();
  }

  @Override
  public String instructions() {
    return instructions;
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    return scope.mayWrite(call) ? Decision.ALLOW : AcpPolicy.super.decide(call, params, request);
  }
}
