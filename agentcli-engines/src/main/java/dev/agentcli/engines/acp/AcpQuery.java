package dev.agentcli.engines.acp;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lists an agent's sessions, replays one or deletes one. No prompt is sent. */
final class AcpQuery implements Protocol {
  /** Some agents answer the request to load a session before they have replayed it. */
  private static final Duration QUIET = Duration.ofMillis(300);

  private final JsonRpc rpc = new JsonRpc(true);
  private final Request request;
  private final AcpDecoder decoder;
  private final AcpPolicy policy;
  private final AcpSession session;
  private final Set<String> cursors = new HashSet<>();

  /** What followed the user's last message. */
  private AcpTurn turn;

  private final Pieces userText = new Pieces();
  private String userId = "";
  private long userMessages;
  private boolean heard;

  /** The updates of a load that may yet fail, and be made up for in another way. */
  private @Nullable List<Json> held;

  AcpQuery(Request request, AcpDialect dialect) {
    this.request = request;
    decoder = dialect.decoder();
    policy = dialect.policy();
    session = new AcpSession(rpc, dialect);
    turn = new AcpTurn(request, decoder, Set.of());
  }

  @Override
  public void begin(Request begun, Out out) {
    session.initialize(
        request,
        out,
        later -> {
          switch (request.task()) {
            case LIST_SESSIONS -> offered("list", later, () -> list("", later));
            case DELETE_SESSION -> offered("delete", later, () -> delete(later));
            default -> load(later);
          }
        });
  }

  private void offered(String operation, Out out, Runnable then) {
    if (session.offers(operation)) {
      then.run();
    } else {
      out.abort(AcpErrors.lacking(operation + " sessions"));
    }
  }

  private void list(String cursor, Out out) {
    String directory = PathText.of(request.directory());
    Json params = Json.object("cwd", directory);
    session.call(
        "session/list",
        cursor.isEmpty() ? params : params.with("cursor", cursor),
        out,
        (result, later) -> {
          for (Json listed : result.list("sessions")) {
            String id = listed.string("sessionId");
            if (!id.isEmpty() && List.of("", directory).contains(listed.string("cwd"))) {
              later.listSession(id, listed.string("title"), time(listed.string("updatedAt")));
            }
          }
          String next = result.string("nextCursor");
          if (next.isEmpty()) {
            later.finish(Verdict.completed(""));
          } else if (cursors.add(next)) {
            list(next, later);
          } else {
            later.failed(Failure.Kind.PROTOCOL, "The agent's list of sessions goes in a circle");
          }
        });
  }

  /** The time is optional. */
  private static Instant time(String text) {
    try {
      return OffsetDateTime.parse(text).toInstant();
    } catch (DateTimeParseException e) {
      return Instant.EPOCH;
    }
  }

  private Json naming() {
    return Json.object("sessionId", request.session().orElseThrow().id());
  }

  private void delete(Out out) {
    session.call(
        "session/delete", naming(), out, (result, later) -> later.finish(Verdict.completed("")));
  }

  private void load(Out out) {
    if (!session.loads()) {
      out.abort(AcpErrors.lacking("replay a session"));
      return;
    }
    Json params = naming().with("cwd", request.directory()).with("mcpServers", List.of());
    Optional<Function<Probes, List<Json>>> recovery = policy.recovery();
    if (recovery.isEmpty()) {
      session.call("session/load", params, out, (result, later) -> settle(later));
      return;
    }
    List<Json> updates = new ArrayList<>();
    held = updates;
    rpc.request(
        "session/load",
        params,
        out,
        (response, later) -> {
          if (response.get("error").exists()) {
            later.probe(
                recovery.get(), (found, next) -> recovered(found, response.get("error"), next));
          } else {
            release(updates, later);
          }
        });
  }

  private void recovered(List<Json> updates, Json error, Out out) {
    if (updates.isEmpty()) {
      out.abort(decoder.failure("session/load", error, AcpErrors.classify("session/load", error)));
      return;
    }
    out.warning(
        "The agent could not load the transcript, which may be damaged, so this is what can be read of it: "
            + AcpErrors.message(error));
    release(updates, out);
  }

  private void release(List<Json> updates, Out out) {
    held = null;
    updates.forEach(update -> replayed(update, out));
    settle(out);
  }

  private void settle(Out out) {
    heard = false;
    out.after(
        QUIET,
        later -> {
          if (heard) {
            settle(later);
          } else {
            endUserMessage(later);
            turn.close(later);
            later.finish(Verdict.completed(""));
          }
        });
  }

  @Override
  public void record(Json record, Out out) {
    if (JsonRpc.isRequest(record)) {
      rpc.reject(record, out);
    } else if (!rpc.dispatchResponse(record, out)
        && record.string("method").equals("session/update")) {
      replayed(record.get("params").get("update"), out);
    }
  }

  private void replayed(Json update, Out out) {
    if (held != null) {
      held.add(update);
      return;
    } else if (!update.string("sessionUpdate").equals("user_message_chunk")) {
      endUserMessage(out);
      heard |= turn.update(update, out);
      return;
    }
    heard = true;
    String id = update.string("messageId");
    if (id.isEmpty() || !id.equals(userId)) {
      endUserMessage(out);
      turn.close(out);
      turn = new AcpTurn(request, decoder, Set.of());
    }
    userId = id;
    userText.add(update.get("content").string("text"));
  }

  private void endUserMessage(Out out) {
    AcpPrompts.ofUser(userText.text())
        .ifPresent(
            text -> out.userMessage(userId.isEmpty() ? "user-" + ++userMessages : userId, text));
    userText.clear();
  }

  @Override
  public void stderr(String line, Out out) {
    decoder.stderr(line, out);
  }

  /** The loop has warned of it, and the rest can still be read. */
  @Override
  public boolean lost(Loss loss, Out out) {
    rpc.lost(loss, Set.of(), out);
    return false;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    return decoder.exited(exit, exit.withoutEvidence());
  }
}
