package dev.agentcli.engines.acp;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.spi.Out;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The agent's forms for the user. Each is answered exactly once. */
final class AcpQuestions {
  private static final Json CANCELLED = Json.object("action", "cancel");

  private final JsonRpc rpc;
  private final AcpDecoder decoder;

  /** The id of each open request, by the id of its question. */
  private final Map<String, Json> open = new HashMap<>();

  AcpQuestions(JsonRpc rpc, AcpDecoder decoder) {
    this.rpc = rpc;
    this.decoder = decoder;
  }

  void ask(Json request, Out out) {
    Json params = request.get("params");
    if (!params.string("mode").matches("form|")) {
      // A page to visit has no portable form.
      rpc.respond(request.get("id"), Json.object("action", "decline"), out);
      return;
    }
    String id = idOf(request.get("id"));
    open.put(id, request.get("id"));
    decoder.form(id, params, out, (reply, later) -> respond(id, reply, later));
  }

  void cancel(Json request, Out out) {
    rpc.respond(request.get("id"), CANCELLED, out);
  }

  void withdrawRequest(Json requestId, Out out) {
    withdraw(idOf(requestId), out);
  }

  void withdrawAll(Out out) {
    List.copyOf(open.keySet()).forEach(id -> withdraw(id, out));
  }

  private void withdraw(String id, Out out) {
    if (open.containsKey(id)) {
      out.withdraw(id);
      respond(id, CANCELLED, out);
    }
  }

  private void respond(String id, Json reply, Out out) {
    Json requestId = open.remove(id);
    if (requestId != null) {
      rpc.respond(requestId, reply, out);
    }
  }

  private static String idOf(Json requestId) {
    return "question-" + requestId;
  }
}
