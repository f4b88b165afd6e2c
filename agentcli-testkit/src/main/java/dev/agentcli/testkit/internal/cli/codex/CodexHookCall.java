package dev.agentcli.testkit.internal.cli.codex;

import dev.agentcli.Json;
import dev.agentcli.ToolDecision;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.internal.cli.Action;
import dev.agentcli.testkit.internal.cli.HostClient;
import java.nio.file.Files;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What Codex tells a PreToolUse hook, and how it reads the answer. */
final class CodexHookCall {
  static final String KEY = "/<session-flags>/config.toml:pre_tool_use:0:0";
  static final String HASH = "sha256:fake";

  private static final Pattern CAT = Pattern.compile("cat '?([^']+)'?");

  private CodexHookCall() {}

  static Json event(Action action) {
    if (action instanceof Action.Mcp mcp) {
      return event("mcp__" + mcp.server() + "__" + mcp.tool(), mcp.input());
    } else if (action instanceof Action.Change change) {
      String patch =
          "*** Begin Patch\n*** %s File: %s\n%s*** End Patch"
              .formatted(
                  Files.exists(change.file()) ? "Update" : "Add",
                  PathText.of(change.file()),
                  change.hunk());
      return event("apply_patch", Json.object("command", patch));
    }
    return event("Bash", Json.object("command", CodexParts.line(action)));
  }

  private static Json event(String tool, Json input) {
    return Json.object("tool_name", tool, "tool_input", input);
  }

  static ToolDecision decision(Action action, Json response) {
    Action.Effect effect = HostClient.effectOf(response);
    Json output = Json.parse(effect.output()).get("hookSpecificOutput");
    if (!effect.succeeded()) {
      return ToolDecision.deny("PreToolUse hook failed");
    } else if (output.string("permissionDecision").equals("deny")) {
      return ToolDecision.deny(output.string("permissionDecisionReason"));
    }
    Json input = output.get("updatedInput");
    if (!input.exists()) {
      return ToolDecision.proceed();
    } else if (action instanceof Action.Shell || action instanceof Action.Mcp) {
      return ToolDecision.proceed(input);
    }
    Matcher cat = CAT.matcher(input.string("command"));
    if (action instanceof Action.Read && cat.matches()) {
      return ToolDecision.proceed(Json.object("path", cat.group(1)));
    }
    throw new UnsupportedOperationException(
        "The fake Codex takes a changed input only for a command, a read or an MCP call");
  }
}
