package dev.agentcli.engines.codex;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.Records;
import dev.agentcli.spi.Out;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Codex's items that are tool calls, as events. */
final class CodexTools {
  private CodexTools() {}

  /** Reports the item, and returns false if it is no tool call. */
  static boolean report(Json item, boolean done, Out out) {
    ToolCall call = call(item);
    if (call == null) {
      return false;
    }
    out.toolStarted(call);
    if (done) {
      OptionalInt exitCode = Records.exitCode(item, "exit_code");
      boolean failed =
          item.string("status").equals("failed") || item.string("status").equals("declined");
      String output =
          item.string("aggregated_output")
              + Records.text(item.get("result").get("content"))
              + item.get("error").string("message");
      out.toolFinished(call.id(), Records.status(failed, exitCode), output, exitCode);
      if (!failed) {
        item.list("changes")
            .forEach(
                change -> out.fileChanged(change.string("path"), change(change.string("kind"))));
      }
    }
    return true;
  }

  private static @Nullable ToolCall call(Json item) {
    String id = item.string("id");
    String type = item.string("type");
    return switch (type) {
      case "command_execution" ->
          Records.toolCall(id, Kind.SHELL, type, Json.object("command", item.get("command")));
      case "file_change" ->
          new ToolCall(
              id,
              Kind.EDIT,
              type,
              Optional.empty(),
              item.list("changes").stream().map(change -> change.string("path")).toList(),
              Json.object("changes", item.get("changes")));
      case "mcp_tool_call" ->
          ToolCall.of(
              id,
              Kind.MCP,
              "mcp__" + item.string("server") + "__" + item.string("tool"),
              item.get("arguments"));
      case "web_search" -> ToolCall.of(id, Kind.WEB, type, Json.object("query", item.get("query")));
      case "collab_tool_call" -> ToolCall.of(id, Kind.SUBAGENT, item.string("tool"), item);
      default -> null;
    };
  }

  private static Event.FileChanged.Change change(String kind) {
    return switch (kind) {
      case "add" -> Event.FileChanged.Change.ADDED;
      case "delete" -> Event.FileChanged.Change.DELETED;
      default -> Event.FileChanged.Change.MODIFIED;
    };
  }
}
