package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Finds a server of the host's whose process has ended. Codex would never start it again. */
final class ServerCheck {
  private final JsonRpc rpc;
  private final String threadId;
  private final BiConsumer<Optional<String>, Out> then;

  /** The callback gets the name of a dead server, if there is one. */
  ServerCheck(JsonRpc rpc, String threadId, BiConsumer<Optional<String>, Out> then) {
    this.rpc = rpc;
    this.threadId = threadId;
    this.then = then;
  }

  void start(Request request, Out out) {
    check(
        request.mcpServers().stream()
            .filter(McpServer.Stdio.class::isInstance)
            .map(McpServer::name)
            .toList(),
        out);
  }

  private void check(List<String> names, Out out) {
    if (names.isEmpty()) {
      then.accept(Optional.empty(), out);
      return;
    }
    String name = names.get(0);
    BiConsumer<Boolean, Out> judged =
        (dead, next) -> {
          if (dead) {
            then.accept(Optional.of(name), next);
          } else {
            check(names.subList(1, names.size()), next);
          }
        };
    rpc.request(
        "mcpServerStatus/list",
        Json.object("threadId", threadId, "serverName", name, "detail", "toolsAndAuthOnly"),
        out,
        (response, next) -> {
          Json server =
              response.get("result").list("data").stream()
                  .filter(listed -> listed.string("name").equals(name))
                  .findFirst()
                  .orElse(Json.MISSING);
          if (server.exists() && !server.get("runtimeStatus").exists()) {
            tryConnection(name, next, judged);
          } else {
            judged.accept(server.string("runtimeStatus").equals("failed"), next);
          }
        });
  }

  /** Older versions have no status, and tell only when the connection is used. */
  private void tryConnection(String name, Out out, BiConsumer<Boolean, Out> judged) {
    rpc.request(
        "mcpServer/resource/read",
        Json.object("threadId", threadId, "server", name, "uri", "agentcli:ping"),
        out,
        (response, next) ->
            judged.accept(response.get("error").string("message").contains("Transport"), next));
  }
}
