package dev.agentcli.engines.copilot;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpDecoder.ToolEnd;
import dev.agentcli.engines.common.wire.Diffs;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.HostServer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Copilot's tool calls in portable form. */
final class CopilotTools {
  static final String SHELL = HostServer.NAME + "-" + HostServer.SHELL;
  static final String ON_FILES = "view|glob|grep|rg|create|edit|apply_patch|skill";

  private static final Pattern PATCHED =
      Pattern.compile("(?im)^\\s*\\*\\*\\* *(?:(?:Add|Update|Delete) File|Move to):(.*)$");

  private static final Pattern HUNK =
      Pattern.compile("(?m)^@@ -(\\d{1,9}),(\\d{1,9}) \\+(\\d{1,9}),(\\d{1,9}) @@.*\\n");

  private CopilotTools() {}

  /** The event that names the tool may have been dropped. */
  static boolean isOnFiles(Json started, Json update) {
    return started.exists()
        ? started.string("toolName").matches(ON_FILES)
        : update.string("kind").matches("read|search|edit|delete|move");
  }

  /** Describes a call of which a hook gives only the name and the input. */
  static ToolCall call(Json started, String id, String name, Json input) {
    ToolCall.Kind kind =
        switch (name) {
          case "view" -> ToolCall.Kind.READ;
          case "grep", "rg", "glob" -> ToolCall.Kind.SEARCH;
          case "create", "edit", "apply_patch" -> ToolCall.Kind.EDIT;
          case "bash", "powershell" -> ToolCall.Kind.SHELL;
          case "web_fetch", "web_search" -> ToolCall.Kind.WEB;
          default -> ToolCall.Kind.OTHER;
        };
    return call(started, Records.toolCall(id, kind, name, input));
  }

  /** Describes a call, with the data of its {@code tool.execution_start}. */
  static ToolCall call(Json started, ToolCall standard) {
    String name =
        started.string("toolName").isEmpty() ? standard.name() : started.string("toolName");
    ToolCall.Kind kind =
        started.get("mcpServerName").exists()
            ? ToolCall.Kind.MCP
            : switch (name) {
              case "grep", "rg", "glob" -> ToolCall.Kind.SEARCH;
              case "task" -> ToolCall.Kind.SUBAGENT;
              default -> standard.kind();
            };
    Set<String> paths = new LinkedHashSet<>(standard.paths());
    if (name.equals("apply_patch")) {
      // Of a file that is moved, Copilot asks only about the new place.
      List<String> named =
          Stream.concat(Stream.of(standard.input()), standard.input().fields().values().stream())
              .flatMap(text -> PATCHED.matcher(text.string()).results())
              .map(header -> header.group(1).strip())
              .toList();
      paths = new LinkedHashSet<>(named.isEmpty() ? List.of() : paths);
      paths.addAll(named);
    }
    return new ToolCall(
        standard.id(), kind, name, standard.command(), List.copyOf(paths), standard.input());
  }

  static ToolEnd end(Json raw, ToolEnd standard) {
    Optional<Json> exit =
        raw.list("contents").stream()
            .filter(part -> part.string("type").equals("shell_exit"))
            .findFirst();
    String output = Records.firstString(raw, "content", "message");
    return new ToolEnd(
        standard.failed(),
        output.isEmpty() ? standard.output() : output,
        Records.exitCode(exit.orElse(Json.MISSING), "exitCode"),
        standard.changes());
  }

  /** Copilot's own diff drops a path's first slash, and counts a line after the last line end. */
  static String diff(Json tool, String own) {
    Json input = tool.get("rawInput");
    String path = input.string("fileName");
    List<MatchResult> hunks = HUNK.matcher(own).results().toList();
    boolean added = own.startsWith("--- a/dev/null\n");
    if (path.isEmpty() || hunks.isEmpty()) {
      return own;
    } else if (added && input.get("file_text").exists()) {
      return Diffs.added(path, input.string("file_text"));
    }
    MatchResult last = hunks.get(hunks.size() - 1);
    String end = own.substring(last.start());
    if (end.endsWith("\n \n")) {
      end =
          "@@ -%s,%d +%s,%d @@\n%s"
              .formatted(
                  last.group(1),
                  Integer.parseInt(last.group(2)) - 1,
                  last.group(3),
                  Integer.parseInt(last.group(4)) - 1,
                  own.substring(last.end(), own.length() - 2));
    }
    boolean deleted = own.substring(0, hunks.get(0).start()).endsWith("+++ b/dev/null\n");
    return Diffs.ofHunks(
        added ? Diffs.NO_FILE : path,
        deleted ? Diffs.NO_FILE : path,
        own.substring(hunks.get(0).start(), last.start()) + end);
  }
}
