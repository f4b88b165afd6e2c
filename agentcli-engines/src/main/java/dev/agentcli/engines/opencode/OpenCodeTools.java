package dev.agentcli.engines.opencode;

import dev.agentcli.Denial;
import dev.agentcli.Event.FileChanged.Change;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.Records;
import dev.agentcli.spi.Out;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** OpenCode's tool calls as events. It prints a call only once it has ended. */
final class OpenCodeTools {
  private static final Pattern RULE_DENIAL =
      Pattern.compile("Permission denied: |specified a rule which prevents");

  private OpenCodeTools() {}

  /** Reports the call, and returns whether it asked for a permission and was rejected. */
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
            Records.firstString(part, "callID", "id"), kind(name, metadata), name, input);
    OptionalInt exitCode = Records.exitCode(metadata, "exit");
    boolean failed = invalid || state.string("status").equals("error") || metadata.isTrue("error");
    String error = state.string("error");

    out.toolStarted(call);
    out.toolFinished(
        call.id(),
        Records.status(failed, exitCode),
        Records.firstString(state, "output", "error"),
        exitCode);
    if (RULE_DENIAL.matcher(error).find()) {
      out.denied(new Denial(name, Records.target(call)));
    } else if (!failed && call.kind() == Kind.EDIT) {
      changes(call, metadata, state.string("output"), out);
    } else if (!failed && name.equals("todowrite")) {
      out.plan(Records.todos(input));
    }
    return error.contains("rejected permission");
  }

  private static Kind kind(String name, Json metadata) {
    return switch (name) {
      case "read" -> Kind.READ;
      case "glob", "grep", "list" -> Kind.SEARCH;
      case "edit", "write", "patch", "apply_patch", "multiedit" -> Kind.EDIT;
      case "bash", "shell" -> Kind.SHELL;
      case "webfetch", "websearch", "codesearch" -> Kind.WEB;
      case "task", "subagent" -> Kind.SUBAGENT;
      case "execute" -> metadata.list("toolCalls").isEmpty() ? Kind.OTHER : Kind.MCP;
      // An MCP tool is named SERVER_TOOL.
      default ->
          name.contains("_") && !name.startsWith("opencode_") && !name.startsWith("plan_")
              ? Kind.MCP
              : Kind.OTHER;
    };
  }

  private static void changes(ToolCall call, Json metadata, String output, Out out) {
    for (Json file : metadata.list("files")) {
      String path = Records.firstString(file, "filePath", "file");
      if (!file.string("movePath").isEmpty()) {
        out.fileChanged(path, Change.DELETED);
        out.fileChanged(file.string("movePath"), Change.ADDED);
      } else {
        out.fileChanged(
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
      call.paths().forEach(path -> out.fileChanged(path, added ? Change.ADDED : Change.MODIFIED));
    }
  }
}
