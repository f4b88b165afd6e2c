package dev.agentcli.engines.claude;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Diffs;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.InvalidPathException;
import java.util.Map;
import java.util.Optional;

/** Claude Code's questions about tool calls, as approvals. */
final class ClaudeApprovals {
  private static final int MAX_DIFFED_BYTES = 4 << 20;

  private final ClaudeControl control;
  private final ClaudeTools tools;
  private final ClaudeHooks hooks;
  private final ClaudeQuestions questions;

  /** The tool call that each open question is about. */
  private final Map<String, String> calls = Records.boundedMap();

  ClaudeApprovals(ClaudeControl control, ClaudeTools tools, ClaudeHooks hooks) {
    this.control = control;
    this.tools = tools;
    this.hooks = hooks;
    questions = new ClaudeQuestions(control, tools);
    control.serve("can_use_tool", this::ask);
  }

  private void ask(String id, Json request, Out out) {
    if (request.string("tool_name").equals(ClaudeQuestions.TOOL)) {
      questions.ask(id, request, out);
      return;
    }
    ToolCall call =
        tools.call(
            request.string("tool_use_id"), request.string("tool_name"), request.get("input"));
    String reason = Records.firstString(request, "decision_reason", "description");
    calls.put(id, call.id());
    if (hooks.answers(call.id())) {
      answer(id, true, "", out);
    } else if (call.kind() != ToolCall.Kind.EDIT || call.paths().isEmpty()) {
      out.ask(id, call, "", reason);
    } else {
      out.probe(
          probes -> diff(call.paths().get(0), call.input(), probes),
          (diff, later) -> {
            if (control.isOpen(id)) {
              later.ask(id, call, diff, reason);
            }
          });
    }
  }

  void answer(String id, boolean allowed, String reason, Out out) {
    String call = calls.remove(id);
    if (call != null && !allowed) {
      tools.deniedByHost(call);
    }
    control.respond(
        id,
        allowed
            ? Json.object("behavior", "allow", "updatedInput", Json.object())
            : Json.object("behavior", "deny", "message", reason),
        out);
  }

  /** Where the file cannot be read, the diff is of the texts that the call itself has. */
  private static String diff(String path, Json input, Probes probes) {
    Optional<Machine.Entry> entry;
    try {
      entry = probes.machine().entry(PathText.parse(path));
    } catch (InvalidPathException e) {
      entry = Optional.empty();
    }
    String from = input.string("old_string");
    String to = Records.firstString(input, "new_string", "content", "new_source");
    if (entry.isEmpty() && from.isEmpty()) {
      return Diffs.added(path, to);
    }
    String text =
        entry
            .filter(file -> file.size() <= MAX_DIFFED_BYTES)
            .map(file -> probes.readFrom(file.realPath(), 0, MAX_DIFFED_BYTES))
            .map(bytes -> new String(bytes, UTF_8))
            .orElse("");
    if (input.get("new_source").exists()) {
      return Diffs.of(path, replacedCell(text, input), to);
    } else if (from.isEmpty()) {
      return Diffs.of(path, text, to);
    } else if (!text.contains(from) && text.contains(from.replace("\n", "\r\n"))) {
      // Claude Code keeps the file's line ends.
      from = from.replace("\n", "\r\n");
      to = to.replace("\n", "\r\n");
    }
    int at = text.indexOf(from);
    if (at < 0) {
      return Diffs.of(path, from, to);
    }
    return Diffs.of(
        path,
        text,
        input.isTrue("replace_all")
            ? text.replace(from, to)
            : text.substring(0, at) + to + text.substring(at + from.length()));
  }

  private static String replacedCell(String notebook, Json input) {
    return Json.parse(notebook).list("cells").stream()
        .filter(cell -> cell.string("id").equals(input.string("cell_id")))
        .filter(cell -> !input.string("edit_mode").equals("insert"))
        .map(cell -> cell.string("source") + String.join("", Records.strings(cell.list("source"))))
        .findFirst()
        .orElse("");
  }
}
