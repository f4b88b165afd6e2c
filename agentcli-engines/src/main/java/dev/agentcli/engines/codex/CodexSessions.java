package dev.agentcli.engines.codex;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** Lists, reads or deletes past sessions over {@code app-server}, which then opens no thread. */
final class CodexSessions implements Protocol {
  private static final Set<Request.Task> TASKS =
      Set.of(Request.Task.LIST_SESSIONS, Request.Task.READ_HISTORY, Request.Task.DELETE_SESSION);

  private final JsonRpc rpc = new JsonRpc(false);

  private CodexSessions() {}

  static boolean serves(Request request) {
    return TASKS.contains(request.task());
  }

  static Launch plan(Plan plan) {
    // In an empty folder, so that no repository counts.
    Command.Builder command =
        plan.installation()
            .command("app-server")
            .arguments(CodexFeatures.disabling(plan.installation(), CodexConfinement.FEATURES_OFF));
    return plan.start(command.build(), AppServerLaunch.WIRE.name(), new CodexSessions());
  }

  @Override
  public void begin(Request request, Out out) {
    call(
        "initialize",
        AppServerHandshake.CLIENT,
        out,
        (unused, next) -> {
          rpc.notify("initialized", Json.object(), next);
          Json thread = Json.object("threadId", request.session().map(Session::id));
          switch (request.task()) {
            case LIST_SESSIONS -> list(request.directory(), next);
            case READ_HISTORY -> read(thread, next);
            default -> call("thread/delete", thread, next, (deleted, last) -> finish(last));
          }
        });
  }

  private void list(Path directory, Out out) {
    // Without the index Codex reads every transcript, and without the kinds it omits exec's.
    Json query =
        Json.object(
            "cwd",
            directory,
            "useStateDbOnly",
            true,
            "sourceKinds",
            List.of("cli", "vscode", "exec", "appServer"),
            "modelProviders",
            List.of(),
            "limit",
            100);
    pages(
        "thread/list",
        query,
        out,
        (thread, next) ->
            next.listSession(
                thread.string("id"),
                CodexHistory.withoutInstructions(Records.firstString(thread, "name", "preview")),
                Instant.ofEpochSecond(thread.integer("updatedAt").orElse(0))));
  }

  private void read(Json thread, Out out) {
    Json query = thread.with("itemsView", "full").with("sortDirection", "asc").with("limit", 10);
    call(
        "thread/read",
        thread,
        out,
        (found, next) -> {
          String file = found.get("thread").string("path");
          next.probe(
              probes -> CodexHistory.isDamaged(file, probes),
              (damaged, later) -> {
                if (damaged) {
                  later.warning(file + " is damaged, so a part of the history may be missing");
                }
                pages("thread/turns/list", query, later, CodexHistory::report);
              });
        });
  }

  private void pages(String method, Json query, Out out, BiConsumer<Json, Out> each) {
    call(
        method,
        query,
        out,
        (page, next) -> {
          page.list("data").forEach(entry -> each.accept(entry, next));
          if (page.get("nextCursor").exists()) {
            pages(method, query.with("cursor", page.get("nextCursor")), next, each);
          } else {
            finish(next);
          }
        });
  }

  private static void finish(Out out) {
    out.finish(Verdict.completed(""));
  }

  private void call(String method, Json params, Out out, BiConsumer<Json, Out> then) {
    AppServerHandshake.call(rpc, method, params, out, then);
  }

  @Override
  public void record(Json record, Out out) {
    // The notifications are about the server, and no part of a history.
    if (JsonRpc.isRequest(record)) {
      rpc.reject(record, out);
    } else {
      rpc.dispatchResponse(record, out);
    }
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    out.abort(Failure.of(Failure.Kind.PROTOCOL, "A page of Codex's answer was too long to read"));
    return true;
  }
}
