package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.List;

/** The MCP servers of the user's configuration, and those that the host adds. */
final class CodexServers {
  private CodexServers() {}

  /** The names of the servers that this {@code mcp list} finds, which the host's must not share. */
  static List<String> configured(Request request, Command.Builder list, Probes probes) {
    List<String> names =
        Outputs.json(probes.run(list.build()), "list Codex's MCP servers").list().stream()
            .map(server -> server.string("name"))
            .toList();
    for (McpServer server : request.mcpServers()) {
      if (names.contains(server.name())) {
        throw new RequestRefusedException(
            "Codex's configuration already has an MCP server named %s, and Codex would mix the settings of the two. Give yours another name"
                .formatted(server.name()));
      }
    }
    return names;
  }

  /** For the levels at which the repository's servers load too. */
  static void refuseNamesInUse(Request request, Installation installation, Probes probes) {
    if (!request.mcpServers().isEmpty()) {
      configured(request, list(installation).directory(request.directory()), probes);
    }
  }

  static Command.Builder list(Installation installation) {
    return installation.command("mcp", "list", "--json");
  }

  /** The host's servers as a thread's configuration, which travels on stdin and is not saved. */
  static Json config(List<McpServer> servers) {
    Json config = Json.object();
    for (McpServer server : servers) {
      config =
          config.with(
              "mcp_servers." + server.name(),
              transport(server)
                  .with("required", true)
                  .with("default_tools_approval_mode", "approve"));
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
