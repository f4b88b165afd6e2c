package dev.agentcli.engines.common.wire;

import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Reads the shapes that the engines' records have in common. */
public final class Records {
  /** For a request, a response or an ending, for which one side would wait in vain. */
  public static final Failure AWAITED_LOST =
      Failure.of(Failure.Kind.PROTOCOL, "A record was lost without which the turn cannot go on");

  private Records() {}

  /** The text of a content value, which is a string or a list of blocks. */
  public static String text(Json content) {
    List<Json> blocks = content.list();
    if (blocks.isEmpty()) {
      return content.string();
    }
    return blocks.stream()
        .map(block -> block.string("text"))
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining("\n"));
  }

  /** The first of these fields that is a string with something in it, or "". */
  public static String firstString(Json object, String... names) {
    for (String name : names) {
      if (!object.string(name).isEmpty()) {
        return object.string(name);
      }
    }
    return "";
  }

  /** The strings in a list. */
  public static List<String> strings(List<Json> items) {
    return items.stream().map(Json::string).filter(text -> !text.isEmpty()).toList();
  }

  /** A tool call whose command and path are found under the vendors' usual names. */
  public static ToolCall toolCall(String id, ToolCall.Kind kind, String name, Json input) {
    String command =
        kind == ToolCall.Kind.SHELL ? firstString(input, "command", "CommandLine") : "";
    boolean onFiles =
        kind == ToolCall.Kind.READ || kind == ToolCall.Kind.EDIT || kind == ToolCall.Kind.SEARCH;
    String path =
        onFiles
            ? firstString(
                input,
                "file_path",
                "notebook_path",
                "filePath",
                "path",
                "Path",
                "AbsolutePath",
                "TargetFile",
                "DirectoryPath",
                "SearchPath")
            : "";
    return new ToolCall(
        id,
        kind,
        name,
        command.isEmpty() ? Optional.empty() : Optional.of(command),
        path.isEmpty() ? List.of() : List.of(path),
        input);
  }

  /** The call with each of its paths {@link #absolute}. */
  public static ToolCall withAbsolutePaths(ToolCall call, Path directory) {
    List<String> paths = call.paths().stream().map(path -> absolute(path, directory)).toList();
    return new ToolCall(call.id(), call.kind(), call.name(), call.command(), paths, call.input());
  }

  /** A path as events give it: absolute and normalised. Text that is no such path stays. */
  public static String absolute(String path, Path directory) {
    try {
      return path.startsWith("~/")
          ? path
          : PathText.of(PathText.resolve(directory, path).normalize());
    } catch (InvalidPathException e) {
      return path;
    }
  }

  /** The command or the paths of a call, for a denial's detail. */
  public static String target(ToolCall call) {
    return call.command().orElse(String.join(", ", call.paths()));
  }

  /** A tool's status: failed if the CLI says so, or if its exit code does. */
  public static Event.ToolFinished.Status status(boolean failed, OptionalInt exitCode) {
    return failed || exitCode.orElse(0) != 0
        ? Event.ToolFinished.Status.FAILED
        : Event.ToolFinished.Status.SUCCEEDED;
  }

  /** The exit code in a field. */
  public static OptionalInt exitCode(Json object, String name) {
    return object.integer(name).stream().mapToInt(code -> (int) code).findFirst();
  }

  /** The exit code in the pattern's first group, if the text starts with it. */
  public static OptionalInt exitCode(Pattern prefix, String text) {
    Matcher code = prefix.matcher(text);
    return code.lookingAt() ? OptionalInt.of(Integer.parseInt(code.group(1))) : OptionalInt.empty();
  }

  /** A count less a part that it includes and that is reported by itself. */
  public static OptionalLong without(OptionalLong whole, OptionalLong part) {
    return whole.isEmpty()
        ? whole
        : OptionalLong.of(Math.max(0, whole.getAsLong() - part.orElse(0)));
  }

  /** A plan from a list of to-do items that have a status. */
  public static List<Event.Plan.Step> todos(Json input) {
    return input.list("todos").stream()
        .map(
            todo ->
                new Event.Plan.Step(
                    todo.string("content"), todo.string("status").equals("completed")))
        .toList();
  }

  /** A map that forgets its oldest entries, so that an endless stream cannot fill the heap. */
  public static <V> Map<String, V> boundedMap() {
    return new LinkedHashMap<>() {
      @Override
      protected boolean removeEldestEntry(Map.Entry<String, V> eldest) {
        return super.size() > 1000;
      }
    };
  }
}
