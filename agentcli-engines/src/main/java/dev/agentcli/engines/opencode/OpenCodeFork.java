package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpSession;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A fork with the history before a message, which only OpenCode's HTTP API makes. Version 2 has a
 * command that calls that, and on version 1 the plugin does.
 */
final class OpenCodeFork {
  private final Request request;
  private final Installation installation;
  private Json answer = Json.MISSING;
  private @Nullable BiConsumer<String, Out> waiting;

  OpenCodeFork(Request request, Installation installation) {
    this.request = request;
    this.installation = installation;
  }

  /** Tells the plugin of the fork, if there is one to make. */
  static Json addTo(Json settings, Request request) {
    return request
        .forkBefore()
        .map(
            message ->
                settings.with("fork", Json.object("session", source(request), "before", message)))
        .orElse(settings);
  }

  private static String source(Request request) {
    return request.session().orElseThrow().id();
  }

  void make(AcpSession session, Out out, BiConsumer<String, Out> made) {
    if (Major.of(installation) == Major.V2) {
      waiting = made;
      out.probe(this::ask, this::answered);
      return;
    }
    // Any request about the directory has it load the plugin.
    session.call(
        "session/list",
        Json.object("cwd", request.directory()),
        out,
        (result, later) -> {
          waiting = made;
          deliver(later);
        });
  }

  private Json ask(Probes probes) {
    Probes.Output output =
        new OpenCodeQueries(installation, probes, RunConfig.ofHost(request))
            .ask(
                "api",
                "POST",
                "/api/session/" + source(request) + "/fork",
                "--data=" + Json.object("before", request.forkBefore()));
    Json reply = Outputs.json(output);
    return reply.get("_tag").exists() ? reply : Outputs.json(output, "fork the OpenCode session");
  }

  /** Takes the answer, which the plugin words as version 2 does. */
  void answered(Json reply, Out out) {
    answer = reply;
    deliver(out);
  }

  private void deliver(Out out) {
    BiConsumer<String, Out> then = waiting;
    if (then == null || !answer.exists()) {
      return;
    }
    waiting = null;
    String id = answer.get("data").string("id");
    if (id.isEmpty()) {
      out.abort(failure());
    } else {
      then.accept(id, out);
    }
  }

  private Failure failure() {
    return switch (answer.string("_tag")) {
      case "SessionNotFoundError" ->
          Failure.of(Failure.Kind.SESSION_NOT_FOUND, "OpenCode has no session " + source(request));
      case "MessageNotFoundError", "InvalidRequestError" ->
          Failure.of(
              Failure.Kind.INVALID_REQUEST,
              "The session has no message of the user's with that id");
      default ->
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "OpenCode could not fork the session: " + answer.string("message"));
    };
  }
}
