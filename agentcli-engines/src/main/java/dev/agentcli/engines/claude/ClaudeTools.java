package dev.agentcli.engines.claude;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Report;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** Claude Code's tool calls as events: the calls, the files they change, the plan and denials. */
final class ClaudeTools {
  /** A typed answer is a call of this tool here, and a message on every engine. */
  private static final String ANSWER_TOOL = "StructuredOutput";

  private static final Pattern EXIT_CODE = Pattern.compile("Exit code (-?\\d{1,9})");

  /** What a call's result does not repeat. The input itself may be large, and is not kept. */
  private record Call(
      String name,
      Kind kind,
      String target,
      boolean background,
      List<Event.Plan.Step> todos,
      Json task) {}

  private final Path directory;
  private final Map<String, Call> calls = Records.boundedMap();
  private final Map<String, String> starts = Records.boundedMap();
  private final Map<String, Boolean> reported = Records.boundedMap();
  private final Map<String, Event.Plan.Step> plan = Records.boundedMap();

  ClaudeTools(Path directory) {
    this.directory = directory;
  }

  void started(Json block, Report out) {
    String name = block.string("name");
    Json input = block.get("input");
    ToolCall call = call(block.string("id"), name, input);
    Json task = name.equals("TaskCreate") || name.equals("TaskUpdate") ? input : Json.MISSING;
    calls.put(
        call.id(),
        new Call(
            name,
            call.kind(),
            Records.target(call),
            input.isTrue("run_in_background"),
            Records.todos(input),
            task));
    if (name.equals(ANSWER_TOOL)) {
      out.message(input.toString());
    } else {
      out.toolStarted(call);
    }
  }

  static boolean isAnswer(String name) {
    return name.equals(ANSWER_TOOL);
  }

  /** Takes a {@code task_started} record, whose id is that of the subagent if it is one. */
  void taskStarted(Json record) {
    starts.put(record.string("task_id"), record.string("tool_use_id"));
  }

  /** The id of the call that started this subagent, or "". */
  String startOf(String agentId) {
    return starts.getOrDefault(agentId, "");
  }

  /** The loop has reported this call's denial already. */
  void deniedByHost(String id) {
    reported.put(id, true);
  }

  ToolCall call(String id, String name, Json input) {
    return Records.withAbsolutePaths(Records.toolCall(id, kind(name), name, input), directory);
  }

  private static Kind kind(String name) {
    return switch (name) {
      case "Read" -> Kind.READ;
      case "Glob", "Grep" -> Kind.SEARCH;
      case "Write", "Edit", "MultiEdit", "NotebookEdit" -> Kind.EDIT;
      case "Bash", "PowerShell" -> Kind.SHELL;
      case "WebFetch", "WebSearch" -> Kind.WEB;
      case "Agent", "Task" -> Kind.SUBAGENT;
      default -> name.startsWith("mcp__") ? Kind.MCP : Kind.OTHER;
    };
  }

  void finished(Json block, Json details, Report out) {
    String id = block.string("tool_use_id");
    Call call = calls.remove(id);
    boolean failed = block.isTrue("is_error");
    String output = Records.text(block.get("content"));
    if (call != null && call.name.equals(ANSWER_TOOL)) {
      if (failed && out instanceof Out running) {
        running.retry(output, Optional.empty());
      }
      return;
    }
    OptionalInt exitCode = OptionalInt.empty();
    if (call != null && call.kind == Kind.SHELL && failed) {
      exitCode = Records.exitCode(EXIT_CODE, output);
    } else if (call != null
        && call.kind == Kind.SHELL
        && !call.background
        && exitedWithZero(details)) {
      exitCode = OptionalInt.of(0);
    }
    out.toolFinished(id, Records.status(failed, exitCode), output, exitCode);
    if (call != null && !failed) {
      effects(call, details, out);
    }
  }

  /**
   * Claude also calls it a success when a command goes to the background, or grep finds nothing.
   */
  private static boolean exitedWithZero(Json details) {
    return details.isObject()
        && !details.get("backgroundTaskId").exists()
        && !details.get("returnCodeInterpretation").exists();
  }

  private void effects(Call call, Json details, Report out) {
    if (call.kind == Kind.EDIT) {
      String path =
          details.string("filePath").isEmpty()
              ? call.target
              : Records.absolute(details.string("filePath"), directory);
      boolean added = details.string("type").equals("create");
      out.fileChanged(
          path, added ? Event.FileChanged.Change.ADDED : Event.FileChanged.Change.MODIFIED);
    } else if (call.name.equals("TodoWrite")) {
      out.plan(call.todos);
    } else if (call.task.exists()) {
      String id =
          call.name.equals("TaskCreate")
              ? details.get("task").string("id")
              : call.task.string("taskId");
      Event.Plan.Step step = plan.getOrDefault(id, new Event.Plan.Step("Task " + id, false));
      String subject = call.task.string("subject");
      String status = call.task.string("status");
      if (status.equals("deleted")) {
        plan.remove(id);
      } else {
        plan.put(
            id,
            new Event.Plan.Step(
                subject.isEmpty() ? step.text() : subject,
                status.isEmpty() ? step.done() : status.equals("completed")));
      }
      out.plan(List.copyOf(plan.values()));
    }
  }

  /** Takes a denial's own record, or its entry in the result. The loop counts the two once. */
  void denied(Json denial, Out out) {
    String name = denial.string("tool_name");
    Call open = calls.get(denial.string("tool_use_id"));
    if (reported.containsKey(denial.string("tool_use_id"))) {
      return;
    } else if (denial.get("tool_input").exists()) {
      out.denied(new Denial(name, Records.target(call("", name, denial.get("tool_input")))));
    } else {
      out.denied(new Denial(name, open == null ? "" : open.target));
      out.warning(name + " was denied: " + denial.string("message"));
    }
  }
}
