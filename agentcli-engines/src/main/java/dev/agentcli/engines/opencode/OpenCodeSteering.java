package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The messages that steer a turn. The plugin fetches them whenever a tool has ended. */
final class OpenCodeSteering {
  private static final String TAKE = "take";
  private static final String TAKEN = "taken";

  private final List<Json> waiting = new ArrayList<>();

  /** Where the plugin is to call. */
  static Json settings(HostServer server) {
    return Json.object("authorization", server.authorization())
        .with(TAKE, server.callbackUrl(TAKE).toString())
        .with(TAKEN, server.callbackUrl(TAKEN).toString());
  }

  void add(String id, String text) {
    waiting.add(Json.object("id", id, "text", text));
  }

  /** Drops what an earlier turn did not fetch. */
  void clear() {
    waiting.clear();
  }

  /** Takes a call of the plugin's, or returns false if it is about something else. */
  boolean called(String name, Json body, Consumer<Json> reply, Out out) {
    if (name.equals(TAKE)) {
      reply.accept(Json.object("messages", List.copyOf(waiting)));
      waiting.clear();
    } else if (name.equals(TAKEN)) {
      out.steered(body.string("id"), true);
      reply.accept(Json.object());
    }
    return name.equals(TAKE) || name.equals(TAKEN);
  }
}
