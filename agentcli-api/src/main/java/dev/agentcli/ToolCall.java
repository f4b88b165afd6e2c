package dev.agentcli;

import java.util.List;
import java.util.Optional;

/**
 * One use of a tool by the model.
 *
 * @param id unique within the turn
 * @param name the vendor's name for the tool
 * @param command the command line, for a shell tool
 * @param paths the files or directories that it names, as the CLI wrote them
 * @param input the vendor's own input
 */
public record ToolCall(
    String id, Kind kind, String name, Optional<String> command, List<String> paths, Json input) {

  /** What a tool does, the same on every engine. */
  public enum Kind {
    READ,
    SEARCH,
    EDIT,
    SHELL,
    WEB,
    MCP,
    SUBAGENT,
    OTHER
  }

  public ToolCall {
    paths = List.copyOf(paths);
  }

  /** A call with no command and no paths. */
  public static ToolCall of(String id, Kind kind, String name, Json input) {
    return new ToolCall(id, kind, name, Optional.empty(), List.of(), input);
  }
}
