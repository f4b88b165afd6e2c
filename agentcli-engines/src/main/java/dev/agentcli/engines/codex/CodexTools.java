package dev.agentcli.engines.codex;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Codex's items that are tool calls, as events. {@code exec} spells in snake case what {@code
 * app-server} spells in camel case, and the events have the first spelling on both.
 */
final class CodexTools {
  static final String SHELL = "command_execution";

  static final String EDIT = "file_change";

  private CodexTools() {}

  /** Reports the item, and returns false if it is no tool call. */
  static boolean report(Json item, boolean done, boolean streamed, Out out) {
    ToolCall call = call(item);
    if (call == null) {
      return false;
    }
    out.toolStarted(call);
    if (done) {
      OptionalInt exitCode =
          Records.exitCode(item, item.get("exitCode").exists() ? "exitCode" : "exit_code");
      boolean failed = List.of("failed", "declined", "interrupted").contains(item.string("status"));
      String output =
          Records.firstString(item, "aggregated_output", "aggregatedOutput")
              + Records.text(item.get("result").get("content"))
              + item.get("error").string("message");
      if (!streamed && call.kind() == Kind.SHELL) {
        out.toolOutput(call.id(), output);
      }
      out.toolFinished(call.id(), Records.status(failed, exitCode), output, exitCode);
      if (!failed) {
        item.list("changes").forEach(change -> changed(change, out));
      }
    }
    return true;
  }

  private static @Nullable ToolCall call(Json item) {
    String id = item.string("id");
    return switch (item.string("type")) {
      case SHELL, "commandExecution" -> shell(id, ShellWrapper.strip(item.string("command")));
      case EDIT, "fileChange" -> edit(item);
      case "mcp_tool_call", "mcpToolCall" ->
          mcp(id, item.string("server"), item.string("tool"), item.get("arguments"));
      case "web_search", "webSearch" ->
          ToolCall.of(id, Kind.WEB, "web_search", Json.object("query", item.get("query")));
      case "collab_tool_call", "collabAgentToolCall" ->
          ToolCall.of(id, Kind.SUBAGENT, item.string("tool"), item);
      // A subagent's end is announced in the same form, and is no call.
      case "subAgentActivity" ->
          item.string("kind").equals("completed")
              ? null
              : ToolCall.of(id, Kind.SUBAGENT, "subagent_" + item.string("kind"), item);
      case "imageView" ->
          Records.toolCall(id, Kind.READ, "view_image", Json.object("path", item.get("path")));
      case "dynamicToolCall" ->
          ToolCall.of(id, Kind.OTHER, item.string("tool"), item.get("arguments"));
      default -> null;
    };
  }

  static ToolCall shell(String id, String command) {
    return Records.toolCall(id, Kind.SHELL, SHELL, Json.object("command", command));
  }

  /** Its paths include those that files are moved to. */
  static ToolCall edit(Json item) {
    List<Json> paths =
        item.list("changes").stream()
            .flatMap(change -> Stream.of(change.get("path"), change.get("kind").get("move_path")))
            .toList();
    return new ToolCall(
        item.string("id"),
        Kind.EDIT,
        EDIT,
        Optional.empty(),
        Records.strings(paths),
        Json.object("changes", item.get("changes")));
  }

  static ToolCall mcp(String id, String server, String tool, Json arguments) {
    return ToolCall.of(id, Kind.MCP, "mcp__" + server + "__" + tool, arguments);
  }

  private static void changed(Json change, Out out) {
    Json kind = change.get("kind");
    if (!kind.string("move_path").isEmpty()) {
      out.fileChanged(change.string("path"), Event.FileChanged.Change.DELETED);
      out.fileChanged(kind.string("move_path"), Event.FileChanged.Change.ADDED);
      return;
    }
    out.fileChanged(
        change.string("path"),
        switch (kind.isObject() ? kind.string("type") : kind.string()) {
          case "add" -> Event.FileChanged.Change.ADDED;
          case "delete" -> Event.FileChanged.Change.DELETED;
          default -> Event.FileChanged.Change.MODIFIED;
        });
  }
}
