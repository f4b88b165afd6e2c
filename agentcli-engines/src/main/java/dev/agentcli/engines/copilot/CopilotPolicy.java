package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpPolicy;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;

/** What we ask of Copilot CLI, and what we allow it. */
final class CopilotPolicy implements AcpPolicy {
  private static final String AGENT_MODE =
      "https://agentclientprotocol.com/protocol/session-modes#agent";

  private final Request planned;
  private final PathScope scope;
  private final List<String> serverSources;
  private final CopilotEvents events;

  CopilotPolicy(
      Request planned, PathScope scope, List<String> serverSources, CopilotEvents events) {
    this.planned = planned;
    this.serverSources = serverSources;
    this.scope = scope;
    this.events = events;
  }

  @Override
  public boolean accepts(Request next, Probes probes) {
    return scope.isCurrent(probes)
        && serverSources.equals(CopilotConfinement.serverSources(next, probes))
        && (!next.access().isConfined() || CopilotConfinement.obstacle(next, probes).isEmpty());
  }

  @Override
  public Json params(String method, Json standard) {
    if (!method.equals("initialize")) {
      return standard;
    }
    Json meta = Json.object(CopilotEvents.EXTENSION, Json.object("events", CopilotEvents.WANTED));
    return standard.with(
        "clientCapabilities", standard.get("clientCapabilities").with("_meta", meta));
  }

  @Override
  public List<McpServer> mcpServers(Request request) {
    return List.of();
  }

  /** A session keeps both settings from its earlier turns, and autopilot allows everything. */
  @Override
  public List<Choice> choices(Request request) {
    return request.access().isConfined()
        ? List.of(Choice.mode(AGENT_MODE), new Choice("allow_all", "off", Failure.Kind.CLI_ERROR))
        : List.of();
  }

  @Override
  public String instructions() {
    return planned.instructions().orElse("");
  }

  @Override
  public Decision decide(ToolCall call, Json params, Request request) {
    String server = events.tool(call.id()).string("mcpServerName");
    // Copilot ignores --add-dir here. It asks to read there, and then again to write.
    boolean entersExtraDirectory =
        params.get("toolCall").string("kind").equals("read")
            && call.kind() != ToolCall.Kind.SHELL
            && scope.isInExtraDirectories(call);
    return entersExtraDirectory
            || scope.mayWrite(call)
            || request.mcpServers().stream().anyMatch(given -> given.name().equals(server))
        ? Decision.ALLOW
        : AcpPolicy.super.decide(call, params, request);
  }
}
