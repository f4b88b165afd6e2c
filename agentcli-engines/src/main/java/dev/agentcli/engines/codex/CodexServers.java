package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The MCP servers of the user's configuration, and those that the host adds. */
final class CodexServers {
  private CodexServers() {}

  /** The names of the servers that Codex loads at the plan's level. */
  static List<String> configured(Plan plan) {
    Command.Builder list = plan.installation().command("mcp", "list", "--json");
    if (plan.request().access().isConfined()) {
      // From an empty folder, so that no repository counts.
      list.arguments(CodexConfinement.featuresOff(plan));
    } else {
      list.directory(plan.request().directory());
    }
    return Outputs.json(plan.probes().run(list.build()), "list Codex's MCP servers").list().stream()
        .map(server -> server.string("name"))
        .toList();
  }

  /** The servers that the turn adds: the host's, and the one that the hook calls. */
  static List<McpServer> ofHost(Request request) {
    List<McpServer> servers = new ArrayList<>(request.mcpServers());
    if (request.hasBeforeTool()) {
      servers.add(request.hostServer().callbackServer());
    }
    return servers;
  }

  static void refuseNamesInUse(Request request, Collection<String> configured) {
    for (McpServer server : ofHost(request)) {
      if (configured.contains(server.name())) {
        throw new RequestRefusedException(
            "Codex's configuration already has an MCP server named %s, and Codex would mix the settings of the two. Give yours another name"
                .formatted(server.name()));
      }
    }
  }

  /**
   * Turns the configured servers off. An entry needs a transport, even if its layer is not loaded.
   */
  static Json off(CodexSettings settings) {
    Map<String, Json> servers = new LinkedHashMap<>();
    settings
        .get("mcp_servers")
        .fields()
        .forEach(
            (name, server) -> {
              String transport = server.get("url").exists() ? "url" : "command";
              servers.put(name, Json.object(transport, server.get(transport), "enabled", false));
            });
    return Json.of(servers);
  }

  /** The host's servers, for a thread's configuration, which travels on stdin and is not saved. */
  static Json added(Request request) {
    Json config = Json.object();
    for (McpServer server : ofHost(request)) {
      Json entry =
          transport(server)
              .with("required", true)
              .with("default_tools_approval_mode", "approve")
              .with("tool_timeout_sec", request.callTimeout().toSeconds());
      if (!request.externalMcpServers().contains(server)) {
        // Offered as they are: not behind a search, nor in a script that yields after 30 seconds.
        entry =
            entry
                .with("omit_tools_from", List.of("deferred", "code_mode"))
                .with("supports_parallel_tool_calls", true);
      }
      config = config.with(server.name(), entry);
    }
    return config;
  }

  private static Json transport(McpServer server) {
    if (server instanceof McpServer.Stdio stdio) {
      return Json.object(
          "command", stdio.command(), "args", stdio.arguments(), "env", stdio.environment());
    }
    McpServer.Http http = (McpServer.Http) server;
    return Json.object("url", http.url().toString(), "http_headers", http.headers());
  }
}
