package dev.agentcli.testkit.internal.cli.copilot;

import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.Action;

/** An action as a call of one of Copilot's tools. */
record CopilotTool(String name, Json input) {
  static CopilotTool of(Action action) {
    if (action instanceof Action.Read read) {
      return new CopilotTool("view", Json.object("path", read.file()));
    } else if (action instanceof Action.Search search) {
      return new CopilotTool("grep", Json.object("pattern", search.pattern()));
    } else if (action instanceof Action.Shell shell) {
      return new CopilotTool("bash", Json.object("command", shell.command()));
    } else if (action instanceof Action.Write write) {
      return new CopilotTool(
          "create", Json.object("path", write.file(), "file_text", write.content()));
    } else if (action instanceof Action.Edit edit) {
      return new CopilotTool(
          "edit",
          Json.object("path", edit.file(), "old_str", edit.oldText(), "new_str", edit.newText()));
    }
    Action.Mcp mcp = (Action.Mcp) action;
    return new CopilotTool(mcp.server() + "-" + mcp.tool(), mcp.input());
  }
}
