package dev.agentcli.engines.acp;

import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Records;
import java.nio.file.Path;
import java.util.List;

/** The form in which events and the host get the paths of an agent's call. */
public final class AcpPaths {
  private AcpPaths() {}

  public static ToolCall absolute(ToolCall call, Path directory) {
    // A command's folder is checked against the level, and ".." after a link leads elsewhere.
    List<String> paths =
        call.paths().stream()
            .map(
                path ->
                    call.kind() == ToolCall.Kind.SHELL && path.contains("..")
                        ? path
                        : Records.absolute(path, directory))
            .distinct()
            .toList();
    return new ToolCall(call.id(), call.kind(), call.name(), call.command(), paths, call.input());
  }
}
