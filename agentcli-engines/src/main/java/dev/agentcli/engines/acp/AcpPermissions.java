package dev.agentcli.engines.acp;

import dev.agentcli.Denial;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The agent's requests for permission. Each is answered exactly once. */
final class AcpPermissions {
  private record Asked(Json request, AcpTurn turn, AcpTool tool, String toolId) {}

  private final JsonRpc rpc;
  private final AcpDecoder decoder;
  private final AcpPolicy policy;
  private final Map<String, Asked> pending = new LinkedHashMap<>();
  private final List<Json> premature = new ArrayList<>();
  private long count;

  AcpPermissions(JsonRpc rpc, AcpDialect dialect) {
    this.rpc = rpc;
    decoder = dialect.decoder();
    policy = dialect.policy();
  }

  void request(Json request, AcpTurn turn, Out out) {
    Json params = request.get("params");
    if (decoder.isPremature(params)) {
      premature.add(request);
      return;
    }
    String id = "permission-" + ++count;
    Json toolCall = params.get("toolCall");
    String toolId = toolCall.string("toolCallId").isEmpty() ? id : toolCall.string("toolCallId");
    AcpTool tool = turn.tool(toolId, toolCall, out);
    tool.asked(toolCall, out);
    pending.put(id, new Asked(request, turn, tool, toolId));
    policy.beforeDecision(tool.call(), out, later -> decide(id, later));
  }

  private void decide(String id, Out out) {
    Asked asked = pending.get(id);
    if (asked == null) {
      return;
    }
    AcpTool tool = asked.tool;
    ToolCall call = tool.reported();
    switch (policy.decide(tool.call(), asked.request.get("params"), asked.turn.request)) {
      case ALLOW -> policy.beforeAllowing(tool.call(), out, later -> answer(id, true, "", later));
      case ASK -> out.ask(id, call, tool.diff(), call.input().string("description"));
      case DENY -> {
        out.denied(new Denial(call.name(), Records.target(call)));
        answer(id, false, policy.reasonForDenial(tool.call()), out);
      }
    }
  }

  void retryPremature(AcpTurn turn, Out out) {
    List<Json> waiting = List.copyOf(premature);
    premature.clear();
    waiting.forEach(request -> request(request, turn, out));
  }

  void answer(String id, boolean allowed, String reason, Out out) {
    Asked asked = pending.remove(id);
    if (asked == null) {
      return;
    }
    // The lasting options are never taken, since an agent may save them in the user's settings.
    String kind = allowed ? "allow_once" : "reject_once";
    Optional<Json> option =
        asked.request.get("params").list("options").stream()
            .filter(offered -> offered.string("kind").equals(kind))
            .findFirst();
    if (!allowed || option.isEmpty()) {
      asked.turn.deny(asked.tool, reason);
    }
    if (option.isPresent()) {
      Json outcome = Json.object("outcome", "selected", "optionId", option.get().get("optionId"));
      rpc.respond(asked.request.get("id"), Json.object("outcome", outcome), out);
    } else {
      if (allowed) {
        out.warning("A call was denied, since the agent offered no way to allow it only once");
      }
      cancel(asked.request, out);
    }
  }

  void cancel(Json request, Out out) {
    rpc.respond(
        request.get("id"), Json.object("outcome", Json.object("outcome", "cancelled")), out);
  }

  void withdrawAll(Out out) {
    premature.forEach(request -> cancel(request, out));
    premature.clear();
    withdraw(asked -> true, out);
  }

  void withdrawRequest(Json requestId, Out out) {
    withdraw(asked -> asked.request.get("id").equals(requestId), out);
  }

  void withdrawTool(String toolId, Out out) {
    for (Json request : List.copyOf(premature)) {
      if (request.get("params").get("toolCall").string("toolCallId").equals(toolId)) {
        premature.remove(request);
        cancel(request, out);
      }
    }
    withdraw(asked -> asked.toolId.equals(toolId), out);
  }

  private void withdraw(Predicate<Asked> which, Out out) {
    for (Map.Entry<String, Asked> entry : Map.copyOf(pending).entrySet()) {
      if (which.test(entry.getValue())) {
        pending.remove(entry.getKey());
        out.withdraw(entry.getKey());
        cancel(entry.getValue().request, out);
      }
    }
  }
}
