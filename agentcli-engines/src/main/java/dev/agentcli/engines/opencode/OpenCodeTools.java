package dev.agentcli.engines.opencode;

import dev.agentcli.Denial;
import dev.agentcli.Event.FileChanged.Change;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** OpenCode's tool calls as events. */
final class OpenCodeTools {
  private static final Pattern RULE_DENIAL =
      Pattern.compile("Permission denied: |specified a rule which prevents");

  private static final Pattern CALLS_SERVER = Pattern.compile("\\btools[.\\[](?!\\W?opencode\\b)");

  private OpenCodeTools() {}

  /** Reports a call that {@code run} printed at its end, and returns whether it was rejected. */
  static boolean report(Json part, Out out) {
    Json state = part.get("state");
    Json input = state.get("input");
    // Version 1 puts a tool named "invalid" in place of one that it does not offer.
    boolean invalid = part.string("tool").equals("invalid");
    String name =
        invalid && !input.string("tool").isEmpty() ? input.string("tool") : part.string("tool");
    Json metadata =
        state.get("metadata").get("metadata").isObject()
            ? state.get("metadata").get("metadata")
            : state.get("metadata");
    ToolCall call =
        Records.toolCall(
            Records.firstString(part, "callID", "id"), kind(name, input, metadata), name, input);
    OptionalInt exitCode = Records.exitCode(metadata, "exit");
    boolean failed = invalid || state.string("status").equals("error") || metadata.isTrue("error");
    String error = state.string("error");

    out.toolStarted(call);
    out.toolFinished(
        call.id(),
        Records.status(failed, exitCode),
        Records.firstString(state, "output", "error"),
        exitCode);
    if (!failed) {
      changes(call, metadata, state.string("output")).forEach(out::fileChanged);
    }
    reportEffects(call, failed, error, out);
    return error.contains("rejected permission");
  }

  /** Reports the denial or the plan that a call has ended in. */
  static void reportEffects(ToolCall call, boolean failed, String error, Out out) {
    if (RULE_DENIAL.matcher(error).find()) {
      out.denied(new Denial(call.name(), Records.target(call)));
    } else if (!failed && call.name().equals("todowrite")) {
      out.plan(Records.todos(call.input()));
    }
  }

  static Kind kind(String name, Json input, Json metadata) {
    return switch (name) {
      case "read" -> Kind.READ;
      case "glob", "grep", "list" -> Kind.SEARCH;
      case "edit", "write", "patch", "apply_patch", "multiedit" -> Kind.EDIT;
      case "bash", "shell" -> Kind.SHELL;
      case "webfetch", "websearch", "codesearch" -> Kind.WEB;
      case "task", "subagent" -> Kind.SUBAGENT;
      case "execute" ->
          !metadata.list("toolCalls").isEmpty() || CALLS_SERVER.matcher(input.string("code")).find()
              ? Kind.MCP
              : Kind.OTHER;
      // An MCP tool is named SERVER_TOOL.
      default ->
          name.contains("_") && !name.startsWith("opencode_") && !name.startsWith("plan_")
              ? Kind.MCP
              : Kind.OTHER;
    };
  }

  /** The changes that a call which succeeded has made. */
  static Map<String, Change> changes(ToolCall call, Json metadata, String output) {
    Map<String, Change> changes = new LinkedHashMap<>();
    if (call.kind() != Kind.EDIT) {
      return changes;
    }
    for (Json file : metadata.list("files")) {
      String path = Records.firstString(file, "filePath", "file");
      if (!file.string("movePath").isEmpty()) {
        changes.put(path, Change.DELETED);
        changes.put(file.string("movePath"), Change.ADDED);
      } else {
        changes.put(
            path,
            switch (Records.firstString(file, "type", "status")) {
              case "add", "added" -> Change.ADDED;
              case "delete", "deleted" -> Change.DELETED;
              default -> Change.MODIFIED;
            });
      }
    }
    if (metadata.list("files").isEmpty()) {
      boolean added = metadata.isFalse("exists") || output.startsWith("Created");
      call.paths().forEach(path -> changes.put(path, added ? Change.ADDED : Change.MODIFIED));
    }
    return changes;
  }
}
