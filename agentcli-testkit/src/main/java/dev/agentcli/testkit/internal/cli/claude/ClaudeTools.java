package dev.agentcli.testkit.internal.cli.claude;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.testkit.internal.cli.Action;

/** Actions as Claude Code's tools. */
final class ClaudeTools {
  private ClaudeTools() {}

  static String name(Action action) {
    return use(action).string("name");
  }

  /** The tool's name and input. */
  static Json use(Action action) {
    if (action instanceof Action.Read read) {
      return json("{'name':'Read','input':{'file_path':$}}", read.file());
    } else if (action instanceof Action.Search search) {
      return json(
          "{'name':'Grep','input':{'pattern':$,'output_mode':'content'}}", search.pattern());
    } else if (action instanceof Action.Shell shell) {
      return json("{'name':'Bash','input':{'command':$}}", shell.command());
    } else if (action instanceof Action.Mcp mcp) {
      return json("{'name':$,'input':$}", "mcp__" + mcp.server() + "__" + mcp.tool(), mcp.input());
    } else if (action instanceof Action.Write write) {
      return json(
          "{'name':'Write','input':{'file_path':$,'content':$}}", write.file(), write.content());
    }
    Action.Edit edit = (Action.Edit) action;
    return json(
        "{'name':'Edit','input':{'file_path':$,'old_string':$,'new_string':$}}",
        edit.file(),
        edit.oldText(),
        edit.newText());
  }

  static Json result(String id, Action action, Action.Effect effect) {
    String output = effect.output();
    if (!effect.succeeded()) {
      return error(id, output);
    } else if (action instanceof Action.Read read) {
      return result(
          id,
          output,
          false,
          json("{'type':'text','file':{'filePath':$,'content':$}}", read.file(), output));
    } else if (action instanceof Action.Search) {
      return result(
          id, output, false, json("{'mode':'content','filenames':[],'content':$}", output));
    } else if (action instanceof Action.Shell shell) {
      return shell.exitCode() != 0
          ? error(id, "Exit code " + shell.exitCode() + "\n" + output)
          : result(id, output, false, json("{'stdout':$,'stderr':'','interrupted':false}", output));
    } else if (action instanceof Action.Change change) {
      Json detail = json("{'filePath':$,'structuredPatch':[]}", change.file());
      String type = effect.status() == Action.Status.CREATED ? "create" : "update";
      return result(
          id, output, false, change instanceof Action.Write ? detail.with("type", type) : detail);
    }
    Json blocks = json("[{'type':'text','text':$}]", output);
    return result(id, blocks, false, blocks);
  }

  static Json error(String id, String message) {
    return result(id, message, true, "Error: " + message);
  }

  static Json result(String id, Object content, boolean failed, Object detail) {
    return json(
        """
        {'type':'user','message':{'role':'user','content':[
          {'tool_use_id':$,'type':'tool_result','content':$,'is_error':$}]},
         'parent_tool_use_id':null,'tool_use_result':$}
        """,
        id,
        content,
        failed,
        detail);
  }
}
