package dev.agentcli.internal.host;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** The server's side of MCP, for tools only and over any transport. Thread-safe; never blocks. */
public final class McpService {
  /** The newest first. What tools need is the same in all. */
  private static final List<String> VERSIONS =
      List.of("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05");

  /** Gives a tool's result. Cancelling that withdraws the call. */
  interface Calls {
    CompletableFuture<Json> apply(String name, Json arguments, Json meta);
  }

  /** A CLI may connect more than once, and each connection numbers its own requests. */
  private record RequestId(String session, Json id) {}

  private final List<Json> tools;
  private final Calls calls;
  private final Map<RequestId, CompletableFuture<Json>> running = new ConcurrentHashMap<>();

  McpService(List<Json> tools, Calls calls) {
    this.tools = tools;
    this.calls = calls;
  }

  /**
   * The response, which is {@link Json#MISSING} for a notification and for a call that the client
   * has cancelled. Cancelling it withdraws the call.
   */
  public CompletableFuture<Json> handle(String session, Json message) {
    String method = message.string("method");
    Json id = message.get("id");
    Json params = message.get("params");
    if (method.equals("notifications/cancelled")) {
      CompletableFuture<Json> response =
          running.get(new RequestId(session, params.get("requestId")));
      if (response != null) {
        response.complete(Json.MISSING);
      }
    } else if (method.equals("tools/call") && id.exists()) {
      return call(new RequestId(session, id), params);
    }
    return CompletableFuture.completedFuture(
        !message.isObject()
            ? error(id, -32600, "A message is one JSON object")
            : method.isEmpty() || !id.exists() ? Json.MISSING : answer(id, method, params));
  }

  private Json answer(Json id, String method, Json params) {
    return switch (method) {
      case "initialize" -> result(id, initialized(params.string("protocolVersion")));
      case "ping" -> result(id, Json.object());
      case "tools/list" ->
          result(id, Json.object("tools", tools.stream().map(McpService::loaded).toList()));
      default -> error(id, -32601, "Method not found");
    };
  }

  private CompletableFuture<Json> call(RequestId request, Json params) {
    Json arguments = params.get("arguments");
    CompletableFuture<Json> call =
        calls.apply(
            params.string("name"),
            arguments.exists() ? arguments : Json.object(),
            params.get("_meta"));
    CompletableFuture<Json> response =
        call.handle(
            (value, thrown) ->
                result(
                    request.id, thrown == null ? value : ToolResults.error("The call was ended")));
    running.put(request, response);
    var unused =
        response.whenComplete(
            (value, thrown) -> {
              running.remove(request, response);
              call.cancel(true);
            });
    return response;
  }

  private static Json initialized(String asked) {
    return Json.object(
        "protocolVersion", VERSIONS.contains(asked) ? asked : VERSIONS.get(0),
        "capabilities", Json.object("tools", Json.object()),
        "serverInfo", Json.object("name", HostServer.NAME, "version", "1"));
  }

  /** Without this, Claude Code may hide the tool behind its search for tools. */
  private static Json loaded(Json tool) {
    return tool.with("_meta", Json.object("anthropic/alwaysLoad", true));
  }

  private static Json result(Json id, Json result) {
    return Json.object("jsonrpc", "2.0", "id", id, "result", result);
  }

  private static Json error(Json id, int code, String message) {
    return Json.object(
        "jsonrpc", "2.0", "id", id, "error", Json.object("code", code, "message", message));
  }
}
