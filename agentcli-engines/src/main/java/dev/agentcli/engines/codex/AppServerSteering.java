package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One turn's steering messages. Codex takes one only into the turn that it names. */
final class AppServerSteering {
  private final JsonRpc rpc;

  /** The texts that wait for the turn's id, by their own. */
  private final Map<String, String> unsent = new LinkedHashMap<>();

  /** In the history, though the turn could still end before the model is asked again. */
  private final List<String> recorded = new ArrayList<>();

  private Json target = Json.MISSING;

  AppServerSteering(JsonRpc rpc) {
    this.rpc = rpc;
  }

  void steer(String id, String text, Out out) {
    unsent.put(id, text);
    flush(out);
  }

  void turnStarted(String threadId, String turnId, Out out) {
    target = Json.object("threadId", threadId, "expectedTurnId", turnId);
    flush(out);
  }

  private void flush(Out out) {
    if (target.exists()) {
      unsent.forEach((id, text) -> send(id, text, out));
      unsent.clear();
    }
  }

  private void send(String id, String text, Out out) {
    rpc.request(
        "turn/steer",
        target
            .with("clientUserMessageId", id)
            .with("input", List.of(Json.object("type", "text", "text", text))),
        out,
        (response, next) -> {
          if (response.get("error").exists()) {
            next.steered(id, false);
          }
        });
  }

  void recorded(String id) {
    recorded.add(id);
  }

  /** The model has begun something new, and so has read what was recorded. */
  void modelWentOn(Out out) {
    recorded.forEach(id -> out.steered(id, true));
    recorded.clear();
  }
}
