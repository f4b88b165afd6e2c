package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.stream.Stream;

/** From a new {@code app-server} process to an open thread. A step that fails ends the process. */
final class AppServerHandshake {
  private final JsonRpc rpc = new JsonRpc(false);
  private final Access access;
  private final Request request;
  private final String apiKey;
  private Json thread;

  /** Takes a step's result, or at the end the reply that describes the thread. */
  interface Then {
    void accept(Json result, Out out);
  }

  AppServerHandshake(Request request, Json thread, String apiKey) {
    this.request = request;
    this.thread = thread;
    this.apiKey = apiKey;
    access = request.access();
  }

  /** The connection, which the turns go on using. */
  JsonRpc rpc() {
    return rpc;
  }

  /** Whether a thread may be given the prompt, which one that replaced a resumed thread may not. */
  boolean isAskedFor(String threadId) {
    return request.isFork() || request.session().map(Session::id).orElse(threadId).equals(threadId);
  }

  void start(Out out, Then opened) {
    // Permission profiles and workspace roots are behind the experimental switch.
    Json client =
        Json.object(
            "clientInfo", Json.object("name", "agentcli", "version", "0.1.0"),
            "capabilities", Json.object("experimentalApi", true));
    call(
        "initialize",
        client,
        out,
        (unused, next) -> {
          rpc.notify("initialized", Json.object(), next);
          signIn(next, opened);
        });
  }

  private void signIn(Out out, Then opened) {
    if (apiKey.isEmpty()) {
      prepare(out, opened);
    } else {
      call(
          "account/login/start",
          Json.object("type", "apiKey", "apiKey", apiKey),
          out,
          (unused, next) -> prepare(next, opened));
    }
  }

  private void prepare(Out out, Then opened) {
    if (request.isUntrusted()) {
      tryTheSandbox(out, opened);
    } else if (access == Access.AS_CONFIGURED && request.session().isPresent()) {
      restateApprovals(out, opened);
    } else {
      open(out, opened);
    }
  }

  /** Otherwise a model that can read nothing would still give an answer. */
  private void tryTheSandbox(Out out, Then opened) {
    call(
        "command/exec",
        Json.object("command", List.of("true")),
        out,
        (ran, next) -> {
          if (ran.integer("exitCode").orElse(-1) == 0) {
            disableSkills(next, opened);
          } else {
            fail(
                "No command runs in Codex's sandbox for an untrusted directory. If the executable is a shim, give Codex's own binary. "
                    + ran.string("stderr").strip(),
                next);
          }
        });
  }

  /** A repository's skills load though it is untrusted, and "$name" in a prompt pulls one in. */
  private void disableSkills(Out out, Then opened) {
    call(
        "skills/list",
        Json.object("cwds", List.of(request.directory())),
        out,
        (listed, next) -> {
          List<Json> off =
              listed.list("data").stream()
                  .flatMap(folder -> folder.list("skills").stream())
                  .map(skill -> Json.object("path", skill.get("path"), "enabled", false))
                  .toList();
          thread = thread.with("config", thread.get("config").with("skills.config", off));
          open(next, opened);
        });
  }

  /** A thread keeps the policy of its last turn, which may have been to ask about nothing. */
  private void restateApprovals(Out out, Then opened) {
    call(
        "config/read",
        Json.object("cwd", request.directory()),
        out,
        (read, next) -> {
          Json config = read.get("config");
          Json policy = config.get("approval_policy");
          Json reviewer = config.get("approvals_reviewer");
          thread =
              thread
                  .with("approvalPolicy", policy.exists() ? policy : defaultPolicy(config))
                  .with("approvalsReviewer", reviewer.exists() ? reviewer : "user");
          open(next, opened);
        });
  }

  private String defaultPolicy(Json config) {
    boolean distrusted =
        Locations.upwards(request.directory()).stream()
            .map(folder -> config.get("projects").get(folder.toString()).string("trust_level"))
            .filter(level -> !level.isEmpty())
            .limit(1)
            .anyMatch("untrusted"::equals);
    return distrusted ? "untrusted" : "on-request";
  }

  private void open(Out out, Then opened) {
    String existing = request.isFork() ? "thread/fork" : "thread/resume";
    call(
        request.session().isPresent() ? existing : "thread/start",
        thread,
        out,
        (reply, next) -> {
          if (reply.get("thread").string("id").isEmpty()) {
            next.abort(Failure.of(Failure.Kind.PROTOCOL, "Codex opened a thread with no id"));
          } else if (access.isConfined() && !isConfined(reply)) {
            fail(
                "Codex did not apply %s, so no prompt was sent. Its sandbox is %s and its approval policy %s"
                    .formatted(access, reply.get("sandbox"), reply.get("approvalPolicy")),
                next);
          } else {
            opened.accept(reply, next);
          }
        });
  }

  /** Codex ignores a field that it does not know, and an administrator's rules outrank ours. */
  private boolean isConfined(Json reply) {
    return PermissionProfile.isActive(request, reply)
        && Stream.of("approvalPolicy", "approvalsReviewer")
            .allMatch(field -> reply.get(field).equals(thread.get(field)));
  }

  private void call(String method, Json params, Out out, Then then) {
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
