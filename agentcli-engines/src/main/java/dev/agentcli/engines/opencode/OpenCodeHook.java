package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The host's side of the plugin's call before each tool. */
final class OpenCodeHook {
  private static final String INSTALLED = "installed";
  private static final String CALL = "tool";
  private static final Duration INSTALL_TIME = Duration.ofSeconds(5);

  private final Request request;

  /** The inputs that the hook has changed, by call. OpenCode goes on reporting the model's. */
  private final Map<String, Json> changed = Records.boundedMap();

  private boolean installed;
  private @Nullable Consumer<Out> waiting;
  private long count;

  OpenCodeHook(Request request) {
    this.request = request;
  }

  /** Tells the plugin where to call, if there is a hook. */
  Json addTo(Json settings) {
    if (!request.hasBeforeTool()) {
      return settings;
    }
    HostServer server = request.hostServer();
    return settings.with(
        "hook",
        Json.object("authorization", server.authorization())
            .with("installed", server.callbackUrl(INSTALLED).toString())
            .with("call", server.callbackUrl(CALL).toString()));
  }

  /** OpenCode goes on without a plugin that fails to load, so no prompt goes ahead of its word. */
  void whenInstalled(Out out, Consumer<Out> then) {
    if (installed || !request.hasBeforeTool()) {
      then.accept(out);
      return;
    }
    waiting = then;
    out.after(
        INSTALL_TIME,
        later -> {
          if (!installed) {
            later.abort(OpenCodePlugin.NOT_LOADED);
          }
        });
  }

  void called(String name, Json body, Consumer<Json> reply, Out out) {
    if (name.equals(CALL)) {
      decide(body, reply, out);
      return;
    }
    reply.accept(Json.object());
    installed = true;
    Consumer<Out> then = waiting;
    waiting = null;
    if (then != null) {
      then.accept(out);
    }
  }

  private void decide(Json part, Consumer<Json> reply, Out out) {
    ToolCall call = OpenCodeTools.call(part, request.directory());
    // The calls of one script for the tool "execute" share an id.
    out.within(part.string("parent"))
        .beforeTool(
            "hook-" + ++count,
            call,
            (decision, later) -> {
              if (decision.isDenied()) {
                reply.accept(Json.object("reason", decision.reason()));
              } else {
                decision.input().ifPresent(input -> changed.put(call.id(), input));
                reply.accept(Json.object("proceed", true, "input", decision.input()));
              }
            });
  }

  Optional<Json> changedInput(String callId) {
    return Optional.ofNullable(changed.get(callId));
  }
}
