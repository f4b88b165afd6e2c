package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.HostServer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Gemini CLI's tool calls, in portable terms. */
final class GeminiTools {
  private static final Pattern DIRECTORY =
      Pattern.compile("(?s)\\[in (.*?)]( \\(.*| \\[background])?");

  private static final Pattern SEARCH = Pattern.compile("(?s)'(.*)'(?: (?:with)?in [^']*)?");

  private static final Pattern WRAPPER =
      Pattern.compile("\\A<untrusted_context>\\n|\\n</untrusted_context>\\z");

  /** The lines that Gemini CLI adds after a command's output. */
  private static final Pattern ENDING =
      Pattern.compile(
          "(?:\\nExit Code: (-?\\d{1,10}))?(\\nSignal: \\w+)?(?:\\nBackground PIDs: [\\d, ]+)?"
              + "\\nProcess Group PGID: \\d+\\z");

  private static final Pattern LOOPS_ENDING =
      Pattern.compile("It ended with exit code (\\d{1,3})]?\\z");

  private static final Pattern DENIED = Pattern.compile("Tool execution for .* denied by policy.*");

  private GeminiTools() {}

  /** Gemini sends no input. The name starts the id, and the title has a command or a pattern. */
  static ToolCall call(Json tool, ToolCall standard) {
    int end = standard.id().indexOf("__");
    String name = end > 0 ? standard.id().substring(0, end) : standard.name();
    ToolCall.Kind kind =
        name.startsWith("mcp_")
            ? ToolCall.Kind.MCP
            : switch (name) {
              case "invoke_agent" -> ToolCall.Kind.SUBAGENT;
              case "google_web_search" -> ToolCall.Kind.WEB;
              default -> standard.kind();
            };
    if (name.equals(nameOf(HostServer.SHELL))) {
      Json input = Json.object("command", tool.string("title"));
      return ToolCall.of(standard.id(), kind, name, input);
    } else if (kind != ToolCall.Kind.SHELL) {
      Matcher search = SEARCH.matcher(tool.string("title"));
      Json input =
          (name.equals("grep_search") || name.equals("glob")) && search.matches()
              ? Json.object("pattern", search.group(1))
              : standard.input();
      return new ToolCall(standard.id(), kind, name, Optional.empty(), standard.paths(), input);
    }
    List<String> directory =
        notes(tool).stream()
            .map(DIRECTORY::matcher)
            .filter(Matcher::matches)
            .map(place -> place.group(1))
            .toList();
    Optional<String> command = Optional.of(tool.string("title")).filter(text -> !text.isEmpty());
    return new ToolCall(standard.id(), kind, name, command, directory, standard.input());
  }

  /** A call in a transcript, which has its input and no kind. */
  static ToolCall saved(Json call) {
    String name = call.string("name");
    ToolCall.Kind kind =
        switch (name) {
          case "read_file", "read_many_files" -> ToolCall.Kind.READ;
          case "list_directory", "glob", "grep_search" -> ToolCall.Kind.SEARCH;
          case "write_file", "replace" -> ToolCall.Kind.EDIT;
          case "run_shell_command" -> ToolCall.Kind.SHELL;
          case "web_fetch", "google_web_search" -> ToolCall.Kind.WEB;
          case "invoke_agent" -> ToolCall.Kind.SUBAGENT;
          default -> name.startsWith("mcp_") ? ToolCall.Kind.MCP : ToolCall.Kind.OTHER;
        };
    return Records.toolCall(
        call.string("id"),
        name.equals(nameOf(HostServer.SHELL)) ? ToolCall.Kind.SHELL : kind,
        name,
        call.get("args"));
  }

  /** The end of a call in a transcript, given what the model was told. */
  static AcpDecoder.ToolEnd savedEnd(ToolCall call, boolean failed, String told) {
    String text = WRAPPER.matcher(told).replaceAll("");
    if (!failed && call.name().equals(GeminiRules.SHELL) && ENDING.matcher(text).find()) {
      return commandEnd(new AcpDecoder.ToolEnd(false, "", OptionalInt.empty(), Map.of()), told);
    }
    Matcher code = LOOPS_ENDING.matcher(text);
    return new AcpDecoder.ToolEnd(
        failed,
        text,
        call.kind() == ToolCall.Kind.SHELL && code.find()
            ? OptionalInt.of(Integer.parseInt(code.group(1)))
            : OptionalInt.empty(),
        Map.of());
  }

  /** What Gemini CLI says beside a call's title: for a command, where and why it runs. */
  static List<String> notes(Json tool) {
    return tool.list("content").stream().map(block -> block.get("content").string("text")).toList();
  }

  /** The name under which the model gets one of the host's tools. */
  static String nameOf(String hostTool) {
    return "mcp_" + HostServer.NAME + "_" + hostTool;
  }

  static boolean isDeniedByPolicy(AcpDecoder.ToolEnd end) {
    return end.failed() && DENIED.matcher(end.output()).matches();
  }

  /** A command's end, given what the model was told. Over ACP every command has "completed". */
  static AcpDecoder.ToolEnd commandEnd(AcpDecoder.ToolEnd shown, String told) {
    String text = WRAPPER.matcher(told).replaceAll("");
    Matcher ending = ENDING.matcher(text);
    if (!ending.find()) {
      // It was blocked, timed out or could not start, unless it runs on or its text was summarised.
      boolean failed =
          text.matches("(?s)(Command (was|injection) |Tool Error:|Output: .*\\nError: ).*");
      return new AcpDecoder.ToolEnd(failed, shown.output(), OptionalInt.empty(), shown.changes());
    }
    String output =
        text.substring(0, ending.start()).replaceFirst("^Output: (\\(empty\\)\\z)?", "");
    String code = ending.group(1);
    // The command's own last line may look like Gemini CLI's.
    String line = "Exit Code: " + code;
    if (shown.output().strip().endsWith(line) && !output.strip().endsWith(line)) {
      return new AcpDecoder.ToolEnd(
          false, output + "\n" + line, OptionalInt.of(0), shown.changes());
    }
    boolean killed = ending.group(2) != null;
    OptionalInt exitCode =
        code != null
            ? OptionalInt.of((int) Long.parseLong(code))
            : killed ? OptionalInt.empty() : OptionalInt.of(0);
    return new AcpDecoder.ToolEnd(killed, output, exitCode, shown.changes());
  }
}
