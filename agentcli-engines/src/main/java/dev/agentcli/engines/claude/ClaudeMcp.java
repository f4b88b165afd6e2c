package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The host's MCP servers: how Claude Code is told of them, and whether they started. */
final class ClaudeMcp {
  private final Command.Builder command;
  private int variables;

  private ClaudeMcp(Command.Builder command) {
    this.command = command;
  }

  static void configure(List<McpServer> servers, Command.Builder command) {
    if (servers.isEmpty()) {
      return;
    }
    ClaudeMcp writer = new ClaudeMcp(command);
    Map<String, Json> entries = new LinkedHashMap<>();
    servers.forEach(server -> entries.put(server.name(), writer.entry(server)));
    command
        .privateFile("mcp.json", Json.object("mcpServers", entries).toString())
        .arguments("--mcp-config=" + Command.pathOf("mcp.json"))
        .arguments("--allowedTools=mcp__" + String.join(",mcp__", entries.keySet()));
  }

  private Json entry(McpServer server) {
    if (server instanceof McpServer.Http http) {
      return Json.object(
          "type",
          "http",
          "url",
          literal(http.url().toString()),
          "headers",
          literal(http.headers()));
    }
    McpServer.Stdio stdio = (McpServer.Stdio) server;
    return Json.object(
        "command",
        literal(stdio.command()),
        "args",
        stdio.arguments().stream().map(this::literal).toList(),
        "env",
        literal(stdio.environment()));
  }

  private Map<String, String> literal(Map<String, String> values) {
    Map<String, String> escaped = new TreeMap<>(values);
    escaped.replaceAll((name, value) -> literal(value));
    return escaped;
  }

  /** Claude expands {@code ${NAME}} and has no escape, but it does not expand what it put in. */
  private String literal(String text) {
    if (!text.contains("${")) {
      return text;
    }
    String name = "AGENTCLI_MCP_TEXT_" + ++variables;
    command.variable(name, text);
    return "${" + name + "}";
  }

  /** Whether the answer to {@code mcp_status} has each server connected. One that failed aborts. */
  static boolean areConnected(List<McpServer> servers, Json answer, Out out) {
    boolean connected = true;
    for (McpServer server : servers) {
      Json state =
          answer.get("response").list("mcpServers").stream()
              .filter(entry -> entry.string("name").equals(server.name()))
              .findFirst()
              .orElse(answer);
      connected &= state.string("status").equals("connected");
      if (!state.string("status").matches("connected|pending")) {
        String cause = Records.firstString(state, "error", "status");
        out.abort(
            Failure.of(
                Failure.Kind.CLI_ERROR,
                "The MCP server "
                    + server.name()
                    + " did not start: "
                    + (cause.isEmpty() ? "Claude Code does not list it" : cause)));
      }
    }
    return connected;
  }
}
