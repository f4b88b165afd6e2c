package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Diffs;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The requests that {@code app-server} makes of its client. Each gets exactly one answer. */
final class AppServerApprovals {
  /** An open request, and the field of its answer that holds the decision. */
  private record Open(Json id, String field) {}

  /** Puts a request of the running turn's to the host. */
  private interface Question {
    void ask(String id, Json params, AppServerTurn turn, Out out);
  }

  private final JsonRpc rpc;
  private final Supplier<Optional<AppServerTurn>> running;
  private final Map<String, Open> open = new HashMap<>();

  AppServerApprovals(JsonRpc rpc, Supplier<Optional<AppServerTurn>> running) {
    this.rpc = rpc;
    this.running = running;
    serve(
        "item/commandExecution/requestApproval",
        "decision",
        (id, params, turn, out) -> out.ask(id, command(params), "", params.string("reason")));
    serve("item/fileChange/requestApproval", "decision", this::edit);
    serve(
        "mcpServer/elicitation/request", "action", (id, params, turn, out) -> mcp(id, params, out));
  }

  private void serve(String method, String field, Question question) {
    rpc.serve(
        method,
        (request, out) -> {
          String id = request.get("id").toString();
          Json params = request.get("params");
          open.put(id, new Open(request.get("id"), field));
          running
              .get()
              .filter(turn -> turn.owns(params))
              .ifPresentOrElse(
                  turn -> question.ask(id, params, turn, out),
                  () -> decline(id, "it belongs to no running turn", out));
        });
  }

  private void edit(String id, Json params, AppServerTurn turn, Out out) {
    turn.edit(params.string("itemId"))
        .ifPresentOrElse(
            edit -> out.ask(id, CodexTools.edit(edit), diff(edit), params.string("reason")),
            () -> decline(id, "the edit that it is about is unknown", out));
  }

  private void mcp(String id, Json params, Out out) {
    Json about = params.get("_meta");
    if (about.string("codex_approval_kind").equals("mcp_tool_call")) {
      ToolCall call =
          CodexTools.mcp(
              id, params.string("serverName"), about.string("tool_name"), about.get("tool_params"));
      out.ask(id, call, "", params.string("message"));
    } else {
      decline(id, "an MCP server's questions cannot be passed on", out);
    }
  }

  private void decline(String id, String reason, Out out) {
    answer(id, false, out);
    out.warning("Declined a request of Codex's, because " + reason);
  }

  private static ToolCall command(Json params) {
    String itemId = params.string("itemId");
    Json network = params.get("networkApprovalContext");
    if (network.exists()) {
      // It opens a host, so no named command may pass for it.
      return ToolCall.of(itemId, ToolCall.Kind.WEB, "network_access", network);
    }
    return new ToolCall(
        itemId,
        ToolCall.Kind.SHELL,
        params.string("kind").equals("writeStdin") ? "write_stdin" : CodexTools.SHELL,
        Optional.of(ShellWrapper.strip(params.string("command"))),
        Records.strings(List.of(params.get("cwd"))),
        Json.object("command", params.get("command"), "cwd", params.get("cwd")));
  }

  private static String diff(Json edit) {
    return edit.list("changes").stream()
        .map(AppServerApprovals::diffOfFile)
        .collect(Collectors.joining());
  }

  /** Codex gives hunks for an update, and the bare content of a file that is added or deleted. */
  private static String diffOfFile(Json change) {
    String path = change.string("path");
    String text = change.string("diff");
    String target = change.get("kind").string("move_path");
    return switch (change.get("kind").string("type")) {
      case "add" -> Diffs.added(path, text);
      case "delete" -> Diffs.deleted(path, text);
      default ->
          Diffs.ofHunks(
              path, target.isEmpty() ? path : target, text.replace("\n\nMoved to: " + target, ""));
    };
  }

  void answer(String id, boolean allowed, Out out) {
    Open request = open.remove(id);
    if (request != null) {
      rpc.respond(request.id, Json.object(request.field, allowed ? "accept" : "decline"), out);
    }
  }

  /** Codex no longer waits for this request. */
  void resolved(Json id, Out out) {
    if (open.remove(id.toString()) != null) {
      out.withdraw(id.toString());
    }
  }
}
