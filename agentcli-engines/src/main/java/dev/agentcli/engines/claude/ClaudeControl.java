package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Claude Code's control protocol: requests in either direction, and their answers. */
final class ClaudeControl {
  /** Takes one kind of request from the CLI, and answers it now or later. */
  interface Handler {
    void handle(String id, Json request, Out out);
  }

  private final Map<String, Handler> handlers = new HashMap<>();
  private final Map<String, BiConsumer<Json, Out>> awaited = Records.boundedMap();
  private final Map<String, Boolean> open = Records.boundedMap();
  private long sent;

  void serve(String subtype, Handler handler) {
    handlers.put(subtype, handler);
  }

  static String line(String id, Json request) {
    return Json.object("type", "control_request", "request_id", id, "request", request) + "\n";
  }

  /** The callback gets the whole response, which may be an error. */
  void send(Json request, Out out, BiConsumer<Json, Out> callback) {
    String id = request.string("subtype") + "-" + ++sent;
    awaited.put(id, callback);
    out.send(line(id, request));
  }

  static boolean isSuccess(Json response) {
    return response.string("subtype").equals("success");
  }

  /** Whether the record was one of the control protocol's. */
  boolean take(Json record, Out out) {
    String id = record.string("request_id");
    switch (record.string("type")) {
      case "control_request" -> {
        Json request = record.get("request");
        open.put(id, true);
        handlers.getOrDefault(request.string("subtype"), this::reject).handle(id, request, out);
      }
      case "control_cancel_request" -> {
        open.remove(id);
        out.withdraw(id);
      }
      case "control_response" -> {
        Json response = record.get("response");
        BiConsumer<Json, Out> callback = awaited.remove(response.string("request_id"));
        if (callback != null) {
          callback.accept(response, out);
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  /** Whether the CLI still waits for the answer to this request. */
  boolean isOpen(String id) {
    return open.containsKey(id);
  }

  void respond(String id, Json answer, Out out) {
    reply(id, Json.object("subtype", "success", "request_id", id, "response", answer), out);
  }

  private void reject(String id, Json request, Out out) {
    out.unknown();
    reply(
        id,
        Json.object("subtype", "error", "request_id", id, "error", "Not supported by this host"),
        out);
  }

  private void reply(String id, Json response, Out out) {
    open.remove(id);
    out.send(Json.object("type", "control_response", "response", response) + "\n");
  }
}
