package dev.agentcli.engines.acp;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The updates of one prompt, and the verdict that they support. */
final class AcpTurn {
  final Request request;
  private final AcpDecoder decoder;
  private final AcpSpeech speech = new AcpSpeech();
  private final Map<String, AcpSpeech> subagentSpeech = Records.boundedMap();
  private final Map<String, AcpTool> tools = Records.boundedMap();

  /** The call that started each subagent's session. */
  private final Map<String, String> parents = Records.boundedMap();

  /** The ids of messages and of ended calls, by which their stragglers are known. */
  private final Map<String, Boolean> ids = Records.boundedMap();

  /** The calls that have ended, and of which the decoder is still looking something up. */
  private final Set<AcpTool> ending = new LinkedHashSet<>();

  private Consumer<Out> afterTools = unused -> {};
  private final Set<String> earlierIds;
  private boolean usedTools;
  private boolean compacted;

  private record Denied(ToolCall call, String reason) {}

  /** The denied calls, until the model has said something after them. */
  private final Map<String, Denied> denied = Records.boundedMap();

  AcpTurn(Request request, AcpDecoder decoder, Set<String> earlierIds) {
    this.request = request;
    this.decoder = decoder;
    this.earlierIds = new HashSet<>(earlierIds);
  }

  /** Takes an update, and returns false if it has no portable meaning. */
  boolean update(Json update, Out out) {
    String type = update.string("sessionUpdate");
    switch (type) {
      case "agent_message_chunk", "agent_thought_chunk" -> {
        return chunk(update, type.equals("agent_thought_chunk"), out);
      }
      case "tool_call", "tool_call_update" -> {
        String id = update.string("toolCallId");
        if (id.isEmpty()
            || (type.equals("tool_call_update")
                && !tools.containsKey(id)
                && (earlierIds.contains(id) || ids.containsKey(id)))) {
          return false;
        }
        AcpTool tool = tool(id, update, out);
        if (tool.update(update, out)) {
          tools.remove(id);
          ids.put(id, true);
          finish(tool, out);
          speech(tool.parent).toolEnded();
          endSubagent(id, out);
        }
      }
      case "compaction_update" -> {
        if (update.string("status").equals("completed") && parent(update).isEmpty()) {
          compacted = true;
          out.compacted();
        }
      }
      case "plan" -> {
        String parent = parent(update);
        speech(parent).planned();
        out.within(parent).plan(Records.todos(Json.object("todos", update.get("entries"))));
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private void finish(AcpTool tool, Out out) {
    ending.add(tool);
    decoder.beforeToolEnd(
        tool.call(),
        out,
        later -> {
          if (ending.remove(tool)) {
            tool.finish(later);
            afterTools(later, afterTools);
          }
        });
  }

  /** Goes on once each call that has ended has been reported. */
  void afterTools(Out out, Consumer<Out> then) {
    afterTools = ending.isEmpty() ? unused -> {} : then;
    if (ending.isEmpty()) {
      then.accept(out);
    }
  }

  private boolean chunk(Json update, boolean thought, Out out) {
    String id = update.string("messageId");
    String text = update.get("content").string("text");
    if (text.isEmpty() || earlierIds.contains(id)) {
      return false;
    } else if (!id.isEmpty()) {
      ids.put(id, true);
    }
    String parent = parent(update);
    if (thought) {
      speech(parent).think(id, text, out.within(parent));
    } else {
      speech(parent).say(id, text, out.within(parent));
      if (parent.isEmpty() && !text.isBlank()) {
        denied.clear();
      }
    }
    return true;
  }

  /** The call with this id, which starts a step if it is new. */
  AcpTool tool(String id, Json update, Out out) {
    AcpTool tool = tools.get(id);
    if (tool == null) {
      tool = new AcpTool(decoder, request.directory(), id, parent(update));
      speech(tool.parent).endStep(out.within(tool.parent));
      tools.put(id, tool);
      usedTools = true;
    }
    return tool;
  }

  /** Sessions do not name the call that started them, so each takes the oldest one that is free. */
  private String parent(Json update) {
    String child = decoder.child(update);
    if (tools.containsKey(child) || ids.containsKey(child)) {
      return child;
    } else if (!child.isEmpty() && !parents.containsKey(child)) {
      parents.put(
          child,
          tools.values().stream()
              .map(AcpTool::call)
              .filter(call -> call.kind() == ToolCall.Kind.SUBAGENT)
              .map(ToolCall::id)
              .filter(id -> !parents.containsValue(id))
              .findFirst()
              .orElse(child));
    }
    return parents.getOrDefault(child, "");
  }

  private AcpSpeech speech(String parent) {
    return parent.isEmpty()
        ? speech
        : subagentSpeech.computeIfAbsent(parent, id -> new AcpSpeech());
  }

  private void endSubagent(String parent, Out out) {
    AcpSpeech said = subagentSpeech.remove(parent);
    if (said != null) {
      said.flush(out.within(parent));
    }
  }

  void retry(Json update, AcpDecoder.Retry retry, Out out) {
    String parent = parent(update);
    if (retry.continues()) {
      speech(parent).flush(out.within(parent));
    } else {
      speech(parent).discard();
    }
    out.within(parent).retry(retry.cause(), retry.delay());
  }

  void endMessage(Out out) {
    speech.flush(out);
  }

  void deny(AcpTool tool, String reason) {
    tool.deny();
    ToolCall call = tool.reported();
    denied.put(call.id(), new Denied(call, reason));
  }

  boolean endedAtDenial(String stopReason) {
    return !denied.isEmpty() && (stopReason.equals("end_turn") || stopReason.equals("cancelled"));
  }

  /** Describes the denials for the model, which then knows of them. */
  List<String> takeDenials() {
    List<String> lines =
        denied.values().stream()
            .map(
                denial ->
                    (denial.call.name() + " " + Records.target(denial.call)).strip()
                        + (denial.reason.isEmpty() ? "" : ": " + denial.reason))
            .toList();
    denied.clear();
    return lines;
  }

  void loseText() {
    speech.lose();
  }

  boolean hasCompacted() {
    return compacted || decoder.hasCompacted();
  }

  boolean usedTools() {
    return usedTools;
  }

  /** Whether the turn looks over: it has an answer or a denial. */
  boolean looksWhole() {
    return speech.hasAnswer() || hasCompacted() || !denied.isEmpty();
  }

  /** Reports what is still open, and returns the ids that belong to this turn. */
  Set<String> close(Out out) {
    ending.forEach(tool -> tool.finish(out));
    ending.clear();
    List.copyOf(subagentSpeech.keySet()).forEach(parent -> endSubagent(parent, out));
    speech.flush(out);
    tools.values().forEach(tool -> tool.abandon(out));
    Set<String> own = new HashSet<>(ids.keySet());
    own.addAll(tools.keySet());
    return own;
  }

  Verdict verdict(String stopReason, Out out) {
    if (endedAtDenial(stopReason)) {
      String name = denied.values().iterator().next().call.name();
      return Verdict.failed(
          Failure.Kind.PERMISSION_DENIED, "The turn ended when " + name + " was denied");
    }
    if (request.task() == Request.Task.COMPACT && stopReason.equals("end_turn")) {
      // Agents report a failure to compact as an ordinary message.
      String said =
          speech.hasAnswer() && speech.asAnswer(out) instanceof Verdict.Completed answer
              ? ": " + answer.text()
              : "";
      return hasCompacted()
          ? Verdict.completed("")
          : Verdict.failed(Failure.Kind.CLI_ERROR, "The agent did not compact the context" + said);
    }
    return switch (stopReason) {
      case "end_turn" ->
          speech.hasAnswer() || usedTools
              ? speech.asAnswer(out)
              : Verdict.failed(
                  Failure.Kind.INCOMPLETE,
                  "The agent ended the turn with neither a message nor a tool call");
      case "cancelled" -> new Verdict.Cancelled();
      case "refusal" -> Verdict.failed(Failure.Kind.REFUSED, "The model refused to go on");
      case "max_tokens" ->
          Verdict.failed(Failure.Kind.OUTPUT_LIMIT, "The answer reached the model's output limit");
      case "max_turn_requests" ->
          Verdict.failed(
              Failure.Kind.LIMIT_REACHED, "The turn reached the agent's limit on model requests");
      default ->
          Verdict.failed(
              Failure.Kind.INCOMPLETE,
              "The agent ended the turn for an unknown reason: '" + stopReason + "'");
    };
  }
}
