package dev.agentcli.engines.opencode;

import dev.agentcli.Denial;
import dev.agentcli.Event.FileChanged.Change;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolCall.Kind;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** OpenCode's tool calls as events. */
final class OpenCodeTools {
  private static final Pattern RULE_DENIAL =
      Pattern.compile("Permission denied: |specified a rule which prevents");

  private static final Pattern CALLS_SERVER = Pattern.compile("\\btools[.\\[](?!\\W?opencode\\b)");

  private static final Pattern PATCHED =
      Pattern.compile("(?m)^\\*\\*\\* (?:(?:Add|Update|Delete) File|Move to):(.*)$");

  private OpenCodeTools() {}

  /** Reports a call that {@code run} printed at its end, and returns whether it was rejected. */
  static boolean report(Json part, Path directory, Out out) {
    Json state = part.get("state");
    boolean invalid = part.string("tool").equals("invalid");
    Json metadata = metadata(state);
    ToolCall call = call(part, directory);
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
      changes(call, metadata, state.string("output"))
          .forEach((path, change) -> out.fileChanged(absolute(path, directory), change));
    }
    reportEffects(call, failed, error, out);
    return error.contains("rejected permission");
  }

  /** The call in a part, as {@code run} prints it. */
  static ToolCall call(Json part, Path directory) {
    Json input = part.get("state").get("input");
    // Version 1 puts a tool named "invalid" in place of one that it does not offer.
    boolean invalid = part.string("tool").equals("invalid") && !input.string("tool").isEmpty();
    String name = invalid ? input.string("tool") : part.string("tool");
    Kind kind = kind(name, input, metadata(part.get("state")));
    ToolCall call = call(Records.firstString(part, "callID", "id"), kind, name, input);
    List<String> paths = call.paths().stream().map(path -> absolute(path, directory)).toList();
    return new ToolCall(call.id(), kind, name, call.command(), paths, input);
  }

  /** A call with its paths as the model gave them. That of a command is its folder. */
  static ToolCall call(String id, Kind kind, String name, Json input) {
    ToolCall call = Records.toolCall(id, kind, name, input);
    Stream<String> more =
        switch (kind) {
          case SHELL -> Stream.of(input.string("workdir"));
          case EDIT ->
              PATCHED
                  .matcher(input.string("patchText"))
                  .results()
                  .map(file -> file.group(1).strip());
          default -> Stream.empty();
        };
    List<String> paths =
        Stream.concat(call.paths().stream(), more)
            .filter(path -> !path.isEmpty())
            .distinct()
            .toList();
    return new ToolCall(id, kind, name, call.command(), paths, input);
  }

  private static String absolute(String path, Path directory) {
    try {
      // Whether that is the home depends on the tool and the version.
      return path.startsWith("~")
          ? path
          : PathText.of(PathText.resolve(directory, path).normalize());
    } catch (InvalidPathException e) {
      return path;
    }
  }

  private static Json metadata(Json state) {
    Json metadata = state.get("metadata");
    return metadata.get("metadata").isObject() ? metadata.get("metadata") : metadata;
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
