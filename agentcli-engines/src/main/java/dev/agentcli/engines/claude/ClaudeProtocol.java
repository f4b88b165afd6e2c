package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.Records;
import dev.agentcli.engines.common.RejectedCredentials;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Claude Code's stream-json: one message in, and records until a result with no task open. */
final class ClaudeProtocol implements Protocol {
  private static final Pattern LOST_TYPE = Pattern.compile("\\{\\s*\"type\"\\s*:\\s*\"(\\w+)\"");

  private final ClaudeTools tools = new ClaudeTools();
  private final ClaudeAnswer answer = new ClaudeAnswer();
  private final ClaudeUsage usage;
  private final RejectedCredentials credentials = new RejectedCredentials();

  /** The type of each open background task. It will cause another result. */
  private final Map<String, String> tasks = Records.boundedMap();

  private Json error = Json.MISSING;
  private Json result = Json.MISSING;
  private boolean resultMayBeLost;
  private boolean recognised;

  ClaudeProtocol(Request request) {
    usage = new ClaudeUsage(request.session());
  }

  @Override
  public void begin(Request request, Out out) {
    Json message = Json.object("role", "user", "content", request.prompt());
    // client_composed keeps "/command" and "@file" as text.
    out.send(
        Json.object(
                "type",
                "user",
                "message",
                message,
                "parent_tool_use_id",
                null,
                "client_composed",
                true)
            + "\n");
    out.closeStdin();
  }

  @Override
  public void record(Json record, Out out) {
    switch (record.string("type")) {
      case "stream_event" -> streamEvent(record.get("event"), out);
      case "assistant" -> assistant(record, out);
      case "user" -> user(record, out);
      case "system" -> system(record, out);
      case "result" -> result(record, out);
      default -> {
        out.unknown();
        return;
      }
    }
    recognised = true;
  }

  /** The whole blocks follow, so only what they lack is taken from here. */
  private void streamEvent(Json event, Out out) {
    switch (event.string("type")) {
      case "message_start" -> {
        working(out);
        credentials.clear();
        usage.messageStarted(event.get("message").get("usage"));
      }
      case "message_delta" -> {
        usage.messageEnded(event.get("usage"), out);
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
      top.warning(Records.text(message.get("content")));
      return;
    }
    String parent = record.string("parent_tool_use_id");
    Out out = top.within(parent);
    boolean main = parent.isEmpty();
    credentials.clear();
    if (main) {
      working(out);
      error = Json.MISSING;
      out.model(message.string("model"));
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
      }
      case "api_retry" -> {
        Failure failure = ClaudeFailures.ofRetry(record);
        out.retry(
            failure.message(),
            record.integer("retry_delay_ms").stream().mapToObj(Duration::ofMillis).findFirst());
        credentials.retrying(failure, out);
      }
      case "model_fallback", "informational" -> out.warning(record.string("content"));
      case "permission_denied" -> tools.denied(record, out);
      case "task_started" -> {
        tasks.put(record.string("task_id"), record.string("task_type"));
        out.expectExit(false);
        out.unknown();
      }
      case "task_notification" -> {
        tasks.remove(record.string("task_id"));
        out.unknown();
      }
      case "status" -> {
        // This one only announces the stream events of a request.
        if (!record.string("status").equals("requesting")) {
          out.unknown();
        }
      }
      default -> out.unknown();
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
    credentials.clear();
    if (!record.get("startup_failure_reason").exists()) {
      out.session(record.string("session_id"));
    }
    record.list("permission_denials").forEach(denial -> tools.denied(denial, out));
    usage.result(record, out);
    out.expectExit(tasks.isEmpty());
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    Matcher type = LOST_TYPE.matcher(loss.start());
    String kind = type.lookingAt() ? type.group(1) : "result";
    if (kind.equals("assistant")) {
      answer.blockLost();
    }
    resultMayBeLost |= kind.equals("result");
    // A later result settles the doubt, and not a later message as the loop would have it.
    return false;
  }

  @Override
  public void wake(Out out) {
    credentials.wake(out);
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    if (resultMayBeLost) {
      return Verdict.failed(Failure.Kind.PROTOCOL, "The result record was too long or broken");
    }
    if (!recognised) {
      return exit.unrecognised();
    }
    if (!result.exists()) {
      return error.exists()
          ? new Verdict.Failed(ClaudeFailures.of(Json.MISSING, error))
          : exit.withoutEvidence();
    }
    boolean success =
        result.isFalse("is_error")
            || (!result.get("is_error").exists()
                && !error.exists()
                && result.string("subtype").equals("success"));
    if (!success || result.string("subtype").startsWith("error")) {
      return new Verdict.Failed(ClaudeFailures.of(result, error));
    }
    if (result.get("local_command").exists() || error.get("local_command_source").exists()) {
      return Verdict.failed(
          Failure.Kind.INVALID_REQUEST,
          "Claude Code ran the prompt as a command of its own, and the model never saw it");
    }
    if (tasks.containsValue("local_agent")) {
      return Verdict.failed(
          Failure.Kind.INCOMPLETE, "Claude Code ended while a subagent was still working");
    }
    if (!tasks.isEmpty()) {
      out.warning("A background command was still running when Claude Code ended");
    }
    return answer.verdict(result.string("result"), out);
  }
}
