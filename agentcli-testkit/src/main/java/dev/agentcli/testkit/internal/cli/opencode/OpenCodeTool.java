package dev.agentcli.testkit.internal.cli.opencode;

import static dev.agentcli.testkit.internal.cli.Wire.json;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.Action;
import java.util.List;

/**
 * An action as a tool of OpenCode's.
 *
 * @param first whether it is version 1
 */
record OpenCodeTool(Action action, boolean first) {
  String name() {
    if (action instanceof Action.Change) {
      return action instanceof Action.Write ? "write" : "edit";
    } else if (!first && action instanceof Action.Shell) {
      return "shell";
    }
    return OpenCodeConfig.permissionName(action);
  }

  /** As the Agent Client Protocol has it. */
  String kind() {
    return switch (name()) {
      case "read" -> "read";
      case "grep" -> "search";
      case "write", "edit" -> "edit";
      case "bash", "shell" -> "execute";
      default -> "other";
    };
  }

  Json arguments() {
    String path = first ? "filePath" : "path";
    if (action instanceof Action.Read read) {
      return Json.object(path, read.file());
    } else if (action instanceof Action.Search search) {
      return Json.object("pattern", search.pattern());
    } else if (action instanceof Action.Shell shell) {
      return Json.object("command", shell.command());
    } else if (action instanceof Action.Mcp mcp) {
      return mcp.input();
    } else if (action instanceof Action.Write write) {
      return Json.object(path, write.file(), "content", write.content());
    }
    Action.Edit edit = (Action.Edit) action;
    return Json.object(path, edit.file(), "oldString", edit.oldText(), "newString", edit.newText());
  }

  /** The tool's output, or its error. */
  String report(Action.Effect effect, boolean offered) {
    // On version 2 the plugin denies a built-in tool that is not offered.
    if (!offered && (first || action instanceof Action.Mcp)) {
      return "No tool named \"" + name() + "\" is currently available.";
    } else if (effect.status() == Action.Status.DENIED) {
      return first
          ? "The user has specified a rule which prevents you from using this specific tool call."
          : "Permission denied: " + OpenCodeConfig.permissionName(action);
    } else if (effect.status() == Action.Status.DECLINED) {
      return first
          ? "The user rejected permission to use this specific tool call."
          : "The user declined this tool call";
    } else if (!first && effect.succeeded() && action instanceof Action.Write write) {
      return (effect.status() == Action.Status.CREATED ? "Created" : "Wrote")
          + " file successfully: "
          + PathText.of(write.file());
    }
    return effect.output();
  }

  /** Of a call that succeeded. */
  Json metadata(Action.Effect effect) {
    Json metadata = json("{'truncated':false}");
    if (action instanceof Action.Shell shell) {
      return metadata.with("exit", shell.exitCode());
    } else if (action instanceof Action.Edit edit) {
      Json diff = json("{'file':$,'additions':1,'deletions':1}", edit.file());
      return first
          ? metadata.with("filediff", diff)
          : metadata.with("files", List.of(diff.with("status", "modified")));
    } else if (first && action instanceof Action.Write write) {
      return metadata
          .with("filepath", write.file())
          .with("exists", effect.status() != Action.Status.CREATED);
    }
    return metadata;
  }
}
