package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One turn of Claude Code's stream-json: records until a result with no task open. */
final class ClaudeTurn {
  private final Request request;
  private final ClaudeTools tools;
  private final ClaudeAnswer answer = new ClaudeAnswer();
  private final ClaudeUsage usage;
  private final ClaudeGauges gauges;

  /** The type of each open background task. It will cause another result. */
  private final Map<String, String> tasks = Records.boundedMap();

  private Json error = Json.MISSING;
  private Json result = Json.MISSING;
  private boolean resultMayBeLost;
  private boolean answered;
  private boolean usedBackground;
  private boolean compacting;
  private boolean compacted;
  private boolean taskFailed;

  ClaudeTurn(Request request, ClaudeTools tools, ClaudeUsage usage, ClaudeGauges gauges) {
    this.request = request;
    this.gauges = gauges;
    this.tools = tools;
    this.usage = usage;
    usage.turnBegins();
  }

  /** Whether a result has come, and no open task will cause another. */
  boolean isOver() {
    return result.exists() && tasks.isEmpty();
  }

  /** Whether the process reported that it cannot run any turn. */
  boolean failedToStart() {
    return result.get("startup_failure_reason").exists();
  }

  /** Whether a task went to the background, whose end may wake the agent at any later time. */
  boolean usedBackground() {
    return usedBackground;
  }

  void record(Json record, Out out) {
    switch (record.string("type")) {
      case "stream_event" -> streamEvent(record.get("event"), out);
      case "assistant" -> assistant(record, out);
      case "user" -> user(record, out);
      case "system" -> system(record, out);
      case "result" -> result(record, out);
      case "rate_limit_event" -> ClaudeGauges.limits(record, out);
      default -> out.unknown();
    }
  }

  private void streamEvent(Json event, Out out) {
    switch (event.string("type")) {
      case "content_block_delta" -> {
        Json delta = event.get("delta");
        out.textDelta(delta.string("text"));
        out.reasoningDelta(delta.string("thinking"));
      }
      case "message_start" -> {
        // After a dropped connection the message starts again.
        out.discardDeltas();
        working(out);
        usage.messageStarted(event.get("message").get("usage"));
        gauges.messageStarted(event.get("message").get("usage"));
      }
      case "message_delta" -> {
        usage.messageEnded(event.get("usage"), out);
        gauges.messageEnded(event.get("usage"), out);
        if (event.get("delta").string("stop_reason").equals("max_tokens")) {
          answer.willContinue();
        }
      }
      default -> {}
    }
  }

  private void assistant(Json record, Out top) {
    Json message = record.get("message");
    if (message.string("model").equals("<synthetic>") || record.get("error").exists()) {
      // The CLI's own words, never the model's.
      error = record;
      if (request.task() == Request.Task.RUN_COMMAND && isOutput(record)) {
        top.message(Records.text(message.get("content")));
      } else {
        top.warning(Records.text(message.get("content")));
      }
      return;
    }
    String parent = record.string("parent_tool_use_id");
    Out out = top.within(parent);
    boolean main = parent.isEmpty();
    if (main) {
      working(out);
      error = Json.MISSING;
      answered = true;
      out.model(message.string("model"));
    } else {
      usage.subagentSpoke(message, top);
    }
    for (Json block : message.list("content")) {
      switch (block.string("type")) {
        case "text" -> {
          out.message(block.string("text"));
          if (main) {
            answer.text(message.string("id"), block.string("text"));
          }
        }
        case "thinking" -> out.reasoning(block.string("thinking"));
        case "tool_use" -> {
          tools.started(block, out);
          if (main) {
            answer.toolCalled();
          }
        }
        default -> out.unknown();
      }
    }
  }

  /** Whether the record is what a command printed, as a skill that ran in a subagent does. */
  private static boolean isOutput(Json record) {
    return record.string("local_command_source").startsWith("<local-command-stdout>");
  }

  private void user(Json record, Out out) {
    String parent = record.string("parent_tool_use_id");
    Json content = record.get("message").get("content");
    List<Json> results =
        content.list().stream()
            .filter(block -> block.string("type").equals("tool_result"))
            .toList();
    results.forEach(
        block -> tools.finished(block, record.get("tool_use_result"), out.within(parent)));
    if (results.isEmpty()) {
      if (parent.isEmpty()
          && record.isTrue("isSynthetic")
          && Records.text(content).contains("Resume directly")) {
        answer.willContinue();
      }
      out.unknown();
    }
  }

  private void system(Json record, Out out) {
    switch (record.string("subtype")) {
      case "init" -> {
        working(out);
        out.session(record.string("session_id"));
        out.model(record.string("model"));
        gauges.modelIs(record.string("model"));
      }
      case "api_retry" -> {
        out.retry(
            ClaudeFailures.ofRetry(record),
            record.integer("retry_delay_ms").stream().mapToObj(Duration::ofMillis).findFirst());
      }
      case "model_fallback", "model_refusal_fallback" -> {
        // A process that began with no model named has its fallback on.
        if (ClaudeModels.forbidsFallback(request)) {
          out.abort(
              Failure.of(
                  Failure.Kind.MODEL_UNAVAILABLE,
                  "Claude Code turned to another model: " + record.string("content")));
        } else {
          out.warning(record.string("content"));
        }
      }
      case "informational" -> notice(ClaudeFailures.withoutPrompt(record.string("content")), out);
      case "compact_boundary" -> {
        compacted = true;
        out.compacted();
        gauges.compacted(record, out);
      }
      case "permission_denied" -> tools.denied(record, out);
      case "task_started" -> {
        tasks.put(record.string("task_id"), record.string("task_type"));
        tools.taskStarted(record);
        usedBackground |= record.isTrue("is_backgrounded");
        out.expectExit(false);
        out.unknown();
      }
      case "task_notification" -> {
        tasks.remove(record.string("task_id"));
        taskFailed = !record.string("status").equals("completed");
        out.unknown();
      }
      case "status" -> {
        compacting = record.string("status").equals("compacting");
        // This one only announces the stream events of a request.
        if (!record.string("status").equals("requesting")) {
          out.unknown();
        }
      }
      default -> out.unknown();
    }
  }

  private void notice(String text, Out out) {
    // Claude Code goes on with its default model, and tells of that in no field.
    if (request
        .model()
        .filter(id -> text.startsWith("Model \"" + id + "\" is restricted"))
        .isPresent()) {
      out.abort(Failure.of(Failure.Kind.MODEL_UNAVAILABLE, text.replaceFirst(" Using .*", "")));
    } else {
      out.warning(text);
    }
  }

  /** The main agent goes on, so an earlier result was not the last. */
  private void working(Out out) {
    result = Json.MISSING;
    out.expectExit(false);
  }

  private void result(Json record, Out out) {
    result = record;
    resultMayBeLost = false;
    if (!record.get("startup_failure_reason").exists()) {
      out.session(record.string("session_id"));
    }
    record.list("permission_denials").forEach(denial -> tools.denied(denial, out));
    usage.result(record, out);
    gauges.result(record, out);
    usedBackground |= !tasks.isEmpty();
  }

  /** Returns whether the CLI could now be waiting for us, after a result or with a request. */
  boolean lost(String kind) {
    if (kind.equals("assistant")) {
      answer.blockLost();
    }
    resultMayBeLost |= kind.equals("result");
    return kind.equals("result") || kind.equals("control_request");
  }

  /** Whether Claude Code is in a model call of which it prints nothing. */
  boolean isCompacting() {
    return compacting;
  }

  Verdict exited(Protocol.Exit exit, Out out) {
    if (resultMayBeLost) {
      return Verdict.failed(Failure.Kind.PROTOCOL, "The result record was too long or broken");
    }
    if (!result.exists()) {
      return error.exists()
          ? new Verdict.Failed(ClaudeFailures.of(Json.MISSING, error))
          : exit.withoutEvidence();
    }
    return verdict(out);
  }

  /** What the last result means. */
  Verdict verdict(Out out) {
    boolean success =
        result.isFalse("is_error")
            || (!result.get("is_error").exists()
                && !error.exists()
                && result.string("subtype").equals("success"));
    if (!success || result.string("subtype").startsWith("error")) {
      return new Verdict.Failed(ClaudeFailures.of(result, error));
    }
    if (request.task() == Request.Task.COMPACT) {
      return compacted
          ? Verdict.completed("")
          : Verdict.failed(
              Failure.Kind.CLI_ERROR, "Claude Code did not compact: " + result.string("result"));
    } else if (request.task() == Request.Task.RUN_COMMAND && result.get("local_command").exists()) {
      return isOutput(error) && !taskFailed
          ? Verdict.completed(result.string("result"))
          : Verdict.failed(
              Failure.Kind.CLI_ERROR, "The command failed: " + result.string("result"));
    } else if (result.get("local_command").exists() || error.get("local_command_source").exists()) {
      return Verdict.failed(
          Failure.Kind.INVALID_REQUEST,
          "Claude Code ran the prompt as a command of its own, and the model never saw it");
    }
    Optional<Failure> stopped = ClaudeFailures.ofSuccess(result, answered);
    if (stopped.isPresent()) {
      return new Verdict.Failed(stopped.get());
    }
    if (tasks.containsValue("local_agent")) {
      return Verdict.failed(
          Failure.Kind.INCOMPLETE, "Claude Code ended while a subagent was still working");
    }
    if (!tasks.isEmpty()) {
      out.warning("A background command was still running when Claude Code ended");
    }
    Json value = result.get("structured_output");
    return value.exists()
        ? Verdict.completed(value.toString())
        : answer.verdict(result.string("result"), out);
  }
}
