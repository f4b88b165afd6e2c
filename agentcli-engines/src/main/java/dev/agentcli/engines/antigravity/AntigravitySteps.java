package dev.agentcli.engines.antigravity;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** Antigravity's steps as events: messages out of their deltas, tools, and usage. */
final class AntigravitySteps {
  private static final Pattern EXIT_CODE =
      Pattern.compile("(?:The )?[Cc]ommand exited with code (-?\\d{1,9})");

  private final boolean confined;
  private final Pieces answer = new Pieces();
  private final Map<String, ToolCall> calls = Records.boundedMap();
  private Usage usage = Usage.UNKNOWN;
  private long answerStep = -1;
  private boolean answerOpen;
  private boolean recordLost;

  private boolean turnOver;

  AntigravitySteps(boolean confined) {
    this.confined = confined;
  }

  void update(Json step, Out out) {
    if (turnOver) {
      turnOver = false;
      usage = Usage.UNKNOWN;
      answer.clear();
    }

    switch (step.string("step_type")) {
      case "agent_response" -> response(step, out);
      case "tool", "subagent" -> tool(step, out);
      case "user_input" -> {}
      default -> out.unknown();
    }
    if (step.get("usage").isObject() && !step.string("state").equals("ACTIVE")) {
      usage = usage.plus(usage(step.get("usage")));
      out.usage(usage);
    }
  }

  private void response(Json step, Out out) {
    String delta = step.string("text_delta");
    long index = step.integer("step_index").orElse(-1);
    if (!delta.isEmpty()) {
      if (!answerOpen || index != answerStep) {
        flush(out);
        answer.clear();
      }
      if (recordLost) {
        answer.lose();
      }
      answer.add(delta);
      out.textDelta(delta);
      answerStep = index;
      answerOpen = true;
    }
    recordLost = false;
    if (!step.string("state").equals("ACTIVE") && index == answerStep) {
      flush(out);
    }
  }

  /** Delivers the message that is being received, whole or not. */
  void flush(Out out) {
    if (answerOpen) {
      out.message(answer.text());
      answerOpen = false;
    }
  }

  /** A step that may have held a piece of a message was lost. */
  void lost() {
    recordLost = true;
  }

  Pieces answer() {
    if (recordLost) {
      answer.lose();
    }
    return answer;
  }

  private void tool(Json step, Out out) {
    recordLost = false;
    Json info = step.get("tool_info");
    String name =
        step.string("tool_name").isEmpty() ? info.string("name") : step.string("tool_name");
    String id = "step-" + step.integer("step_index").orElse(-1);
    Kind kind = step.string("step_type").equals("subagent") ? Kind.SUBAGENT : kind(name);
    ToolCall call = calls.get(id);
    if (call == null) {
      call = Records.toolCall(id, kind, name, info.get("parameters"));
      calls.put(id, new ToolCall(id, kind, name, call.command(), call.paths(), Json.MISSING));
      out.toolStarted(call);
    }
    if (step.string("state").equals("ACTIVE")) {
      return;
    }
    calls.remove(id);
    boolean failed = step.string("state").equals("ERROR") || info.get("error").exists();
    String output =
        failed && info.string("output").isEmpty()
            ? info.get("error").string("message")
            : info.string("output");
    OptionalInt exitCode =
        kind == Kind.SHELL ? Records.exitCode(EXIT_CODE, output) : OptionalInt.empty();
    out.toolFinished(id, Records.status(failed, exitCode), output, exitCode);
    if (failed && output.toLowerCase(Locale.ROOT).matches("(?s).*(deny rule|denied).*")) {
      out.denied(new Denial(name, Records.target(call)));
    } else if (!failed && kind == Kind.EDIT) {
      call.paths().forEach(path -> out.fileChanged(path, Event.FileChanged.Change.MODIFIED));
    } else if (!failed && kind == Kind.WEB && confined) {
      out.warning("Antigravity ran " + name + ", which no rule of its own can deny");
    }
  }

  private static Kind kind(String name) {
    return switch (name) {
      case "view_file", "read_file" -> Kind.READ;
      case "grep_search", "find_by_name", "list_dir", "code_search" -> Kind.SEARCH;
      case "write_to_file",
          "write_file",
          "edit_file",
          "replace_file_content",
          "multi_replace_file_content" ->
          Kind.EDIT;
      case "run_command" -> Kind.SHELL;
      case "search_web", "read_url_content", "read_url" -> Kind.WEB;
      case "invoke_subagent" -> Kind.SUBAGENT;
      default -> name.contains("mcp") ? Kind.MCP : Kind.OTHER;
    };
  }

  /** Takes the result, whose usage covers the whole conversation. */
  void turnEnded(Json result, boolean resuming, Out out) {
    flush(out);
    Usage totals = usage(result.get("usage"));
    if (answer.text().isEmpty()) {
      // The one-object output has no steps to tell the last message from the narration.
      answer.add(result.string("response"));
      out.message(result.string("response"));
    }
    if (totals.totalTokens().orElse(0) > 0) {
      if (!usage.hasFigures() && !resuming) {
        out.usage(totals);
      }
      out.sessionUsage(totals);
    }
    turnOver = true;
  }

  private static Usage usage(Json usage) {
    OptionalLong thinking = usage.integer("thinking_tokens");
    return new Usage(
        usage.integer("input_tokens"),
        usage.integer("cache_read_tokens"),
        OptionalLong.empty(),
        Records.without(usage.integer("output_tokens"), thinking),
        thinking,
        Optional.empty(),
        false);
  }
}
