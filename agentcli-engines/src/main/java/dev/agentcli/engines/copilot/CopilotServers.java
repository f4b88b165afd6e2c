package dev.agentcli.engines.copilot;

import dev.agentcli.Commands;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The host's MCP servers in one process. */
final class CopilotServers {
  static final String FLAG = "--additional-mcp-config";
  private static final String DOLLAR = "AGENTCLI_DOLLAR";

  private static final String FORBIDDEN =
      "Copilot left the server out, as it does if the account's policy forbids MCP servers";

  private final Request request;
  private boolean lacksShell;

  /** Read outside the serial order. */
  private volatile boolean lost;

  CopilotServers(Request request) {
    this.request = request;
  }

  /** Copilot ignores a stdio server that is named in the protocol. */
  void define(Command.Builder command) {
    if (request.mcpServers().isEmpty()) {
      return;
    }
    Map<String, Json> servers = new LinkedHashMap<>();
    request.mcpServers().forEach(server -> servers.put(server.name(), describe(server)));
    // It expands $NAME in the file, but not again in what a variable gave.
    Json file =
        Json.object("mcpServers", servers)
            .mapStrings(text -> text.replace("$", "${" + DOLLAR + "}"));
    command.variable(DOLLAR, "$");
    command
        .arguments(FLAG + "=@" + Command.pathOf("mcp.json"))
        .privateFile("mcp.json", file.toString());
  }

  private Json describe(McpServer server) {
    Json entry =
        Json.object("tools", List.of("*"), "timeout", request.callTimeout().toMillis())
            .with("deferTools", "never");
    if (server instanceof McpServer.Http http) {
      return entry
          .with("type", "http")
          .with("url", http.url().toString())
          .with("headers", http.headers());
    }
    McpServer.Stdio stdio = (McpServer.Stdio) server;
    return entry
        .with("type", "local")
        .with("command", stdio.command())
        .with("args", stdio.arguments())
        .with("env", stdio.environment());
  }

  boolean has(String name) {
    return request.mcpServers().stream().anyMatch(server -> server.name().equals(name));
  }

  /** Whether the server only has the shell, and the host has not insisted on that. */
  private boolean isOptional(String name) {
    return name.equals(HostServer.NAME)
        && request.hasShell()
        && request.hostTools().isEmpty()
        && request.allowedCommands().isEmpty()
        && request.commands() != Commands.REQUIRED;
  }

  /** Whether one has stopped. Copilot does not start it again. */
  boolean isOneLost() {
    return lost;
  }

  /** Takes the states of all servers, which leave out one that a policy forbids. */
  void listed(List<Json> states, Out out) {
    if (lacksShell) {
      out.warning(
          "The model cannot run commands. "
              + FORBIDDEN
              + ". Allow those, or call commands(Commands.NONE)");
    }
    for (McpServer server : request.mcpServers()) {
      if (isOptional(server.name())) {
        continue;
      }
      Json state =
          states.stream()
              .filter(listed -> listed.string("name").equals(server.name()))
              .findFirst()
              .orElse(Json.object("status", "not_configured"));
      changed(server.name(), state, out);
    }
  }

  void changed(String name, Json state, Out out) {
    if (isOptional(name) && state.string("status").equals("not_configured")) {
      lacksShell = true;
    } else if (has(name) && !state.string("status").matches("connected|pending")) {
      lost = true;
      String cause =
          state.string("status").equals("not_configured")
              ? FORBIDDEN
              : Records.firstString(state, "error", "status");
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "The MCP server %s did not start, or has stopped: %s".formatted(name, cause)));
    }
  }
}
