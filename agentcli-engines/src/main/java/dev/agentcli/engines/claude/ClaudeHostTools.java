package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.List;

/** The host's tools, as an MCP server that Claude Code reaches over its pipe. */
final class ClaudeHostTools {
  /** The model's name for the host's shell. */
  static final String SHELL = "mcp__" + HostServer.NAME + "__" + HostServer.SHELL;

  private ClaudeHostTools() {}

  static boolean areNeeded(Request request) {
    return !request.hostTools().isEmpty() || request.hasShell();
  }

  /** Adds the server to the handshake, and serves its messages from here on. */
  static Json declare(Json handshake, Request request, ClaudeControl control) {
    control.serve(
        "mcp_message",
        (id, call, out) ->
            out.mcp(call.get("message"), (reply, later) -> respond(id, reply, control, later)));
    Json limit = Json.object("timeout", request.callTimeout().toMillis());
    // Skills and instructions call the shell by its usual name.
    return (request.hasShell()
            ? handshake.with("toolAliases", Json.object("Bash", SHELL))
            : handshake)
        .with("sdkMcpServers", List.of(HostServer.NAME))
        .with("sdkMcpServerConfigs", Json.object(HostServer.NAME, limit));
  }

  private static void respond(String id, Json reply, ClaudeControl control, Out out) {
    // Claude Code waits for an answer to a notification too.
    Json message =
        reply.exists()
            ? withoutSearchStep(reply)
            : Json.object("jsonrpc", "2.0", "id", 0, "result", Json.object());
    control.respond(id, Json.object("mcp_response", message), out);
  }

  private static Json withoutSearchStep(Json reply) {
    Json result = reply.get("result");
    if (!result.get("tools").exists()) {
      return reply;
    }
    Json always = Json.object("anthropic/alwaysLoad", true);
    List<Json> tools =
        result.list("tools").stream().map(tool -> tool.with("_meta", always)).toList();
    return reply.with("result", result.with("tools", tools));
  }
}
