package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The requests that {@code app-server} makes of its client. Each gets exactly one answer. */
final class AppServerApprovals {
  private static final String COMMAND = "item/commandExecution/requestApproval";
  private static final String EDIT = "item/fileChange/requestApproval";
  private static final String ELICITATION = "mcpServer/elicitation/request";

  /** An open request, and the field of its answer that holds the decision. */
  private record Open(Json id, String field) {}

  private final JsonRpc rpc;
  private final Map<String, Open> open = new HashMap<>();

  AppServerApprovals(JsonRpc rpc) {
    this.rpc = rpc;
  }

  void requested(Json request, @Nullable AppServerTurn turn, Out out) {
    String method = request.string("method");
    Json params = request.get("params");
    String id = request.get("id").toString();
    if (!List.of(COMMAND, EDIT, ELICITATION).contains(method)) {
      rpc.reject(request, out);
      out.warning("Refused Codex's request " + method + ", which has no portable answer");
      return;
    }
    open.put(id, new Open(request.get("id"), method.equals(ELICITATION) ? "action" : "decision"));
    if (turn == null || !turn.owns(params)) {
      decline(id, "it belongs to no running turn", out);
    } else if (method.equals(COMMAND)) {
      out.ask(id, command(params), "", params.string("reason"));
    } else if (method.equals(EDIT)) {
      turn.edit(params.string("itemId"))
          .ifPresentOrElse(
              edit -> out.ask(id, CodexTools.edit(edit), diff(edit), params.string("reason")),
              () -> decline(id, "the edit that it is about is unknown", out));
    } else if (params.get("_meta").string("codex_approval_kind").equals("mcp_tool_call")) {
      Json about = params.get("_meta");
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

  /** Codex gives hunks for an update, and the bare content of a file that is added or deleted. */
  private static String diff(Json edit) {
    return edit.list("changes").stream()
        .map(
            change ->
                "%s %s\n%s"
                    .formatted(
                        change.get("kind").string("type"),
                        change.string("path"),
                        change.string("diff")))
        .collect(Collectors.joining("\n"));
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
