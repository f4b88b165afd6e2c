package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.Question;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Diffs;
import dev.agentcli.engines.common.wire.Forms;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Field;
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
  private interface Asker {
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
    serve(
        "item/tool/requestUserInput",
        "decision",
        (id, params, turn, out) -> questions(id, params.list("questions"), out));
    serve("item/fileChange/requestApproval", "decision", this::edit);
    serve(
        "mcpServer/elicitation/request", "action", (id, params, turn, out) -> mcp(id, params, out));
  }

  private void serve(String method, String field, Asker asker) {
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
                  turn -> asker.ask(id, params, turn, out),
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
    } else if (params.string("mode").equals("url")) {
      decline(id, "an MCP server's web page cannot be passed on", out);
    } else {
      Forms.ask(
          id,
          params.string("message"),
          params.get("requestedSchema"),
          out,
          (reply, next) -> respond(id, reply, next));
    }
  }

  private void questions(String id, List<Json> questions, Out out) {
    out.question(
        id,
        questions.stream().map(AppServerApprovals::field).toList(),
        (given, next) -> {
          Json answers = Json.object();
          for (int i = 0; given.isPresent() && i < questions.size(); i++) {
            answers =
                answers.with(
                    questions.get(i).string("id"), Json.object("answers", given.get().get(i)));
          }
          respond(id, Json.object("answers", answers), next);
        });
  }

  private static Field field(Json question) {
    return Field.of(
        question.string("header"),
        question.string("question"),
        question.list("options").stream()
            .map(
                option -> new Question.Choice(option.string("label"), option.string("description")))
            .toList(),
        false);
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
    Open request = open.get(id);
    if (request != null) {
      respond(id, Json.object(request.field, allowed ? "accept" : "decline"), out);
    }
  }

  private void respond(String id, Json result, Out out) {
    Open request = open.remove(id);
    if (request != null) {
      rpc.respond(request.id, result, out);
    }
  }

  /** Codex no longer waits for this request. */
  void resolved(Json id, Out out) {
    if (open.remove(id.toString()) != null) {
      out.withdraw(id.toString());
    }
  }
}
