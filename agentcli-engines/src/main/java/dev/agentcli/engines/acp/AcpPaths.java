package dev.agentcli.engines.acp;

import dev.agentcli.ToolCall;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;

/** The form in which events and the host get an agent's paths. */
public final class AcpPaths {
  private AcpPaths() {}

  public static ToolCall absolute(ToolCall call, Path directory) {
    // A command's folder is checked against the level, and ".." after a link leads elsewhere.
    boolean normalise = call.kind() != ToolCall.Kind.SHELL;
    List<String> paths =
        call.paths().stream().map(path -> absolute(path, directory, normalise)).distinct().toList();
    return new ToolCall(call.id(), call.kind(), call.name(), call.command(), paths, call.input());
  }

  static String absolute(String path, Path directory) {
    return absolute(path, directory, true);
  }

  private static String absolute(String text, Path directory, boolean normalise) {
    try {
      Path path = PathText.resolve(directory, text);
      // Only the agent knows whether it takes that for the home directory.
      return text.startsWith("~") ? text : PathText.of(normalise ? path.normalize() : path);
    } catch (InvalidPathException e) {
      return text;
    }
  }
}
