package dev.agentcli.engines.codex;

import dev.agentcli.Attachment;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.JsonRpc;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One turn over {@code app-server}, with the turns of its subagents, as events and a verdict. */
final class AppServerTurn {
  private final Request request;
  private final CodexAnswer answer;
  private final AppServerSteering steering;

  /** The thread of each subagent's running turn, by the id of that turn. */
  private final Map<String, String> subagents = Records.boundedMap();

  /** The tool call that first addressed each subagent's thread. */
  private final Map<String, String> parents = Records.boundedMap();

  /** The running edits, since a request to approve one has only its id. */
  private final Map<String, Json> edits = Records.boundedMap();

  /** The commands whose output has come in pieces. That of a quick one comes only at its end. */
  private final Map<String, Boolean> streamed = Records.boundedMap();

  private final UnreportedSteps unreported = new UnreportedSteps();
  private String id = "";
  private boolean compacting;
  private Usage usage = Usage.UNKNOWN;

  /** An error is provisional: it is the verdict only if nothing follows it. */
  private @Nullable Failure lastError;

  /** A hook stopped the agent, and the model has said nothing since. */
  private @Nullable Failure halt;

  AppServerTurn(Request request, JsonRpc rpc) {
    steering = new AppServerSteering(rpc);
    this.request = request;
    answer = new CodexAnswer(request);
  }

  /** The parameters of {@code turn/start}. */
  Json parameters(String threadId, String instructions, Optional<Json> skill) {
    CodexInput input = CodexInput.of(request, instructions);
    List<Json> parts = new ArrayList<>();
    parts.add(Json.object("type", "text", "text", input.text()));
    skill.ifPresent(parts::add);
    for (Attachment image : request.attachments()) {
      parts.add(
          Json.object(
              "type", "image", "url", "data:" + image.mediaType() + ";base64," + image.base64()));
    }
    return Json.object("threadId", threadId, "input", parts, "outputSchema", input.schema())
        .with("model", request.model())
        .with("effort", request.effort());
  }

  /** Codex's id for the turn, or "" until it has told. */
  String id() {
    return id;
  }

  Request request() {
    return request;
  }

  AppServerSteering steering() {
    return steering;
  }

  void identify(String threadId, String id, Out out) {
    this.id = id;
    steering.turnStarted(threadId, id, out);
  }

  void subagentStarted(String thread, String turnId) {
    subagents.put(turnId, thread);
  }

  void subagentEnded(String turnId) {
    subagents.remove(turnId);
  }

  Map<String, String> runningSubagents() {
    return subagents;
  }

  /** Whether the message with these parameters is about this turn, and not an earlier one. */
  boolean owns(Json params) {
    return isMain(params) || subagents.containsKey(params.string("turnId"));
  }

  private boolean isMain(Json params) {
    return !id.isEmpty() && params.string("turnId").equals(id);
  }

  private Out view(Json params, Out out) {
    String thread = params.string("threadId");
    return isMain(params) ? out : out.within(parents.getOrDefault(thread, "thread " + thread));
  }

  /** For a call that comes apart from the notifications, and so may be ahead of them. */
  Out viewOf(String turnId, Out out) {
    String thread = subagents.get(turnId);
    return thread == null ? out : view(Json.object("threadId", thread), out);
  }

  /** Reports a notification that this turn owns, and returns false if it has no meaning here. */
  boolean notified(String method, Json params, Out turnOut) {
    Out out = view(params, turnOut);
    switch (method) {
      case "item/started", "item/completed" -> {
        return item(params, method.equals("item/completed"), out);
      }
      case "item/agentMessage/delta" -> out.textDelta(params.string("delta"));
      case "item/reasoning/summaryTextDelta" -> out.reasoningDelta(params.string("delta"));
      case "item/reasoning/summaryPartAdded" ->
          out.reasoningDelta(params.integer("summaryIndex").orElse(0) > 0 ? "\n" : "");
      case "turn/plan/updated" ->
          out.plan(
              params.list("plan").stream()
                  .map(
                      step ->
                          new Event.Plan.Step(
                              step.string("step"), step.string("status").equals("completed")))
                  .toList());
      case "model/rerouted" -> turnOut.model(isMain(params) ? params.string("toModel") : "");
      case "error" -> error(params, out);
      case "item/commandExecution/outputDelta" -> {
        streamed.put(params.string("itemId"), true);
        out.toolOutput(params.string("itemId"), params.string("delta"));
      }
      case "hook/completed" -> {
        if (isMain(params)) {
          CodexFailures.ofHook(params.get("run")).ifPresent(failure -> halt = failure);
        }
        return false;
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private boolean item(Json params, boolean done, Out out) {
    Json item = params.get("item");
    String type = item.string("type");
    if (type.equals("userMessage")) {
      if (done && isMain(params) && item.get("clientId").exists()) {
        // It cuts the message that was being streamed, and the model answers anew.
        out.discardDeltas();
        answer.setAside();
        steering.recorded(item.string("clientId"));
      }
      return true;
    } else if (isMain(params)) {
      steering.modelWentOn(out);
      halt = type.equals("agentMessage") ? null : halt;
      lastError = null;
      compacting = type.equals("contextCompaction") && !done;
    }
    switch (type) {
      case "agentMessage" -> {
        if (done) {
          out.message(item.string("text"));
        }
        if (done && isMain(params)) {
          answer.add(item);
        }
      }
      case "reasoning" -> out.reasoning(done ? CodexHistory.reasoning(item) : "");
      case "contextCompaction" -> {
        unreported.accountFor(params.string("turnId"));
        if (done) {
          out.compacted();
        }
      }
      default -> {
        remember(item, done);
        boolean isTool =
            CodexTools.report(item, done, streamed.containsKey(item.string("id")), out);
        if (isTool) {
          unreported.accountFor(params.string("turnId"));
        }
        if (isTool && !done && isMain(params)) {
          answer.setAside();
        }
        return isTool;
      }
    }
    return true;
  }

  private void remember(Json item, boolean done) {
    String itemId = item.string("id");
    Stream.concat(item.list("receiverThreadIds").stream(), Stream.of(item.get("agentThreadId")))
        .filter(thread -> thread.exists() && !itemId.isEmpty())
        .forEach(thread -> parents.putIfAbsent(thread.string(), itemId));
    if (done) {
      edits.remove(itemId);
    } else if (item.string("type").equals("fileChange")) {
      edits.put(itemId, item);
    }
  }

  /** The running edit with this id. */
  Optional<Json> edit(String itemId) {
    return Optional.ofNullable(edits.get(itemId));
  }

  private void error(Json params, Out out) {
    Failure failure = CodexFailures.of(params.get("error"));
    if (!isMain(params)) {
      out.warning("A subagent met an error: " + failure.message());
      return;
    }
    lastError = failure;
    if (params.isTrue("willRetry")) {
      answer.streamBroke();
      out.retry(failure, Optional.empty());
    }
  }

  /** Adds what one response used. */
  void used(Json params, Usage response, Out out) {
    if (response.hasFigures()) {
      usage = usage.plus(response);
      out.usage(usage);
      if (request.maxSteps().isPresent()) {
        unreported.responded(params.string("turnId"), view(params, out));
      }
    }
  }

  /** Whether nothing more runs in this process, not even a turn that a subagent's end starts. */
  boolean isLastConfinedTurn() {
    return request.access().isConfined()
        && !request.isConversation()
        && !request.isEphemeral()
        && subagents.isEmpty();
  }

  boolean isCompacting() {
    return compacting;
  }

  Optional<Failure> lastError() {
    return Optional.ofNullable(lastError);
  }

  private Verdict completed(Out out) {
    return request.task() == Request.Task.COMPACT ? Verdict.completed("") : answer.verdict(out);
  }

  /** The verdict on the turn as {@code turn/completed} describes it. */
  Verdict verdict(Json ended, Out out) {
    if (!subagents.isEmpty()) {
      out.warning("The turn ended while subagents were working, so they were stopped");
    }
    // A response that breaks off is billed, and not counted.
    if (!subagents.isEmpty() || ended.string("status").equals("failed")) {
      out.usage(usage.asPartial());
    }
    return switch (ended.string("status")) {
      case "completed" -> halt == null ? completed(out) : new Verdict.Failed(halt);
      case "interrupted" -> halt == null ? new Verdict.Cancelled() : new Verdict.Failed(halt);
      case "failed" ->
          new Verdict.Failed(
              lastError != null && !ended.get("error").exists()
                  ? lastError
                  : CodexFailures.of(ended.get("error")));
      default ->
          Verdict.failed(
              Failure.Kind.PROTOCOL,
              "The turn ended with the unknown status " + ended.get("status"));
    };
  }
}
