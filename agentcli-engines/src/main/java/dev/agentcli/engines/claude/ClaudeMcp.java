package dev.agentcli.engines.claude;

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
import java.util.TreeMap;
import java.util.stream.Stream;

/** The host's MCP servers: how Claude Code is told of them, and whether they started. */
final class ClaudeMcp {
  private final Command.Builder command;
  private int variables;

  private ClaudeMcp(Command.Builder command) {
    this.command = command;
  }

  /** The names of the servers, that of the host's tools among them. */
  static List<String> names(Request request) {
    return Stream.concat(
            request.externalMcpServers().stream().map(McpServer::name),
            ClaudeHostTools.areNeeded(request)
                ? Stream.of(HostServer.NAME)
                : Stream.<String>empty())
        .toList();
  }

  static void configure(Request request, Command.Builder command) {
    ClaudeMcp writer = new ClaudeMcp(command);
    Map<String, Json> entries = new LinkedHashMap<>();
    for (McpServer server : request.externalMcpServers()) {
      entries.put(
          server.name(), writer.entry(server).with("timeout", request.callTimeout().toMillis()));
    }
    if (!entries.isEmpty()) {
      command
          .privateFile("mcp.json", Json.object("mcpServers", entries).toString())
          .arguments("--mcp-config=" + Command.pathOf("mcp.json"));
    }
    if (!names(request).isEmpty()) {
      command.arguments("--allowedTools=mcp__" + String.join(",mcp__", names(request)));
    }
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
  static boolean areConnected(Request request, Json answer, Out out) {
    boolean connected = true;
    for (McpServer server : request.externalMcpServers()) {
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
