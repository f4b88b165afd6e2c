package dev.agentcli.engines.antigravity;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Antigravity's tool steps as events: the calls, the files they change, and denials. */
final class AntigravityTools {
  /** A typed answer is a call of this tool here, and a message on every engine. */
  private static final String ANSWER_TOOL = "finish";

  private static final Pattern EXIT_CODE =
      Pattern.compile("(?:The )?[Cc]ommand exited with code (-?\\d{1,9})");

  private final Request request;
  private final Map<String, ToolCall> calls = Records.boundedMap();

  /**
   * A call that ended with no output. One that needed approval ends so too, and only the result,
   * which then comes next, tells that it never ran.
   */
  private @Nullable ToolCall unconfirmed;

  AntigravityTools(Request request) {
    this.request = request;
  }

  void update(Json step, Out out) {
    Json info = step.get("tool_info");
    String name =
        step.string("tool_name").isEmpty() ? info.string("name") : step.string("tool_name");
    if (name.equals(ANSWER_TOOL)) {
      return;
    }
    String id = "step-" + step.integer("step_index").orElse(-1);
    Kind kind = step.string("step_type").equals("subagent") ? Kind.SUBAGENT : kind(name);
    ToolCall call = calls.get(id);
    if (call == null) {
      ToolCall started =
          Records.withAbsolutePaths(
              Records.toolCall(id, kind, name, info.get("parameters")), request.directory());
      out.toolStarted(started);
      // The input may be large, and is not kept.
      call = new ToolCall(id, kind, name, started.command(), started.paths(), Json.MISSING);
      calls.put(id, call);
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
    if (!failed && output.isEmpty() && kind != Kind.SUBAGENT) {
      unconfirmed = call;
    } else {
      finished(call, failed, output, out);
    }
  }

  /** The turn has gone on, or has ended with no denial, so the last call did run. */
  void confirm(Out out) {
    if (unconfirmed != null) {
      finished(unconfirmed, false, "", out);
      unconfirmed = null;
    }
  }

  /** The turn has stopped at these actions, which needed approval. */
  void stoppedAt(List<Json> actions, Out out) {
    if (unconfirmed == null) {
      actions.forEach(
          action -> out.denied(new Denial(action.string("action"), action.string("display_name"))));
    } else {
      finished(unconfirmed, true, "It needed approval, and was denied", out);
      unconfirmed = null;
    }
  }

  private void finished(ToolCall call, boolean failed, String output, Out out) {
    OptionalInt exitCode =
        call.kind() == Kind.SHELL ? Records.exitCode(EXIT_CODE, output) : OptionalInt.empty();
    out.toolFinished(call.id(), Records.status(failed, exitCode), output, exitCode);
    if (failed && output.toLowerCase(Locale.ROOT).matches("(?s).*(deny rule|denied).*")) {
      out.denied(new Denial(call.name(), Records.target(call)));
    } else if (!failed && call.kind() == Kind.EDIT) {
      call.paths().forEach(path -> out.fileChanged(path, Event.FileChanged.Change.MODIFIED));
    } else if (!failed
        && call.kind() == Kind.WEB
        && request.access().isConfined()
        && !request.allowsNetwork()) {
      out.abort(
          Failure.of(
              Failure.Kind.PERMISSION_DENIED,
              "Antigravity ran "
                  + call.name()
                  + " although the turn has no network. Use network(true) if it may"));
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
          "multi_replace_file_content",
          "notebook_edit" ->
          Kind.EDIT;
      case "run_command" -> Kind.SHELL;
      case "search_web", "read_url_content", "read_url" -> Kind.WEB;
      case "invoke_subagent" -> Kind.SUBAGENT;
      default -> name.contains("mcp") ? Kind.MCP : Kind.OTHER;
    };
  }
}
