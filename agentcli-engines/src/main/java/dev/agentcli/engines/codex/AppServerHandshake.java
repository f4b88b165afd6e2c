package dev.agentcli.engines.codex;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** From a new {@code app-server} process to an open thread. A step that fails ends the process. */
final class AppServerHandshake {
  /** Takes the reply that describes the thread, and its plan. */
  interface Opened {
    void accept(Json reply, AppServerThread.Planned planned, Out out);
  }

  /** A request whose reply the thread's plan needs. */
  private record Question(String method, Json params) {}

  /** Permission profiles and workspace roots are behind the experimental switch. */
  static final Json CLIENT =
      Json.object(
          "clientInfo", Json.object("name", "agentcli", "version", "0.1.0"),
          "capabilities", Json.object("experimentalApi", true));

  private final JsonRpc rpc = new JsonRpc(false);
  private final Request request;
  private final AppServerThread thread;
  private final String apiKey;

  AppServerHandshake(Request request, AppServerThread thread, String apiKey) {
    this.request = request;
    this.thread = thread;
    this.apiKey = apiKey;
  }

  /** The connection, which the turns go on using. */
  JsonRpc rpc() {
    return rpc;
  }

  /** Whether a thread may be given the prompt, which one that replaced a resumed thread may not. */
  boolean isAskedFor(String threadId) {
    return request.isFork() || request.session().map(Session::id).orElse(threadId).equals(threadId);
  }

  void start(Out out, Opened opened) {
    call(
        "initialize",
        CLIENT,
        out,
        (unused, next) -> {
          rpc.notify("initialized", Json.object(), next);
          if (apiKey.isEmpty()) {
            ask(next, opened);
          } else {
            Json login = Json.object("type", "apiKey", "apiKey", apiKey);
            call("account/login/start", login, next, (reply, signedIn) -> ask(signedIn, opened));
          }
        });
  }

  private List<Question> questions() {
    List<Question> questions = new ArrayList<>();
    questions.add(
        new Question(
            "config/read", Json.object("cwd", request.directory(), "includeLayers", true)));
    if (request.access().isConfined()) {
      questions.add(new Question("skills/list", Json.object("cwds", List.of(request.directory()))));
    }
    if (request.hasBeforeTool()) {
      questions.add(new Question("hooks/list", Json.object("cwds", List.of(request.directory()))));
    }
    return questions;
  }

  /** Asks all at once, since no question depends on another's reply. */
  private void ask(Out out, Opened opened) {
    List<Question> questions = questions();
    Map<String, Json> replies = new HashMap<>();
    for (Question question : questions) {
      call(
          question.method,
          question.params,
          out,
          (reply, next) -> {
            replies.put(question.method, reply);
            if (replies.size() == questions.size()) {
              Json all = Json.of(replies);
              next.probe(probes -> nextStep(all, probes, opened), Consumer::accept);
            }
          });
    }
  }

  private Consumer<Out> nextStep(Json replies, Probes probes, Opened opened) {
    try {
      AppServerThread.Planned planned = thread.plan(replies, probes);
      return out -> open(planned, out, opened);
    } catch (RequestRefusedException e) {
      return out ->
          out.abort(Failure.of(Failure.Kind.INVALID_REQUEST, String.valueOf(e.getMessage())));
    }
  }

  private void open(AppServerThread.Planned planned, Out out, Opened opened) {
    planned.warning().ifPresent(out::warning);
    String existing = request.isFork() ? "thread/fork" : "thread/resume";
    call(
        request.session().isPresent() ? existing : "thread/start",
        planned.parameters(),
        out,
        (reply, next) -> {
          if (reply.get("thread").string("id").isEmpty()) {
            next.abort(Failure.of(Failure.Kind.PROTOCOL, "Codex opened a thread with no id"));
          } else if (request.access().isConfined() && !isConfined(planned.parameters(), reply)) {
            fail(
                "Codex did not apply %s, so no prompt was sent. Its sandbox is %s and its approval policy %s"
                    .formatted(request.access(), reply.get("sandbox"), reply.get("approvalPolicy")),
                next);
          } else {
            opened.accept(reply, planned, next);
          }
        });
  }

  /** Codex ignores a field that it does not know, and an administrator's rules outrank ours. */
  private boolean isConfined(Json asked, Json reply) {
    return PermissionProfile.isActive(request, reply)
        && Stream.of("approvalPolicy", "approvalsReviewer")
            .allMatch(field -> reply.get(field).equals(asked.get(field)));
  }

  private void call(String method, Json params, Out out, BiConsumer<Json, Out> then) {
    call(rpc, method, params, out, then);
  }

  /** A request without whose result the process is of no use. */
  static void call(JsonRpc rpc, String method, Json params, Out out, BiConsumer<Json, Out> then) {
    rpc.request(
        method,
        params,
        out,
        (response, next) -> {
          if (response.get("error").exists()) {
            next.abort(CodexFailures.ofRejected(method, response.get("error")));
          } else {
            then.accept(response.get("result"), next);
          }
        });
  }

  private static void fail(String message, Out out) {
    out.abort(Failure.of(Failure.Kind.CLI_ERROR, message));
  }
}
