package dev.agentcli.telemetry;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** How spans and meters spell a constant or a tool. */
final class Labels {
  private static final Pattern NAME = Pattern.compile("[\\w-]+");
  private static final Pattern MCP_NAME = Pattern.compile("[\\w./:-]+");

  private Labels() {}

  static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /**
   * The tool's name, or else its kind. An ACP agent may give only a title, such as {@code Read
   * a.txt} or {@code pwd}, and that is content.
   */
  static String of(ToolCall call) {
    String name = call.name();
    boolean isName =
        (call.kind() == ToolCall.Kind.MCP ? MCP_NAME : NAME).matcher(name).matches()
            && Stream.concat(
                    Stream.concat(call.command().stream(), call.paths().stream()),
                    call.input().fields().values().stream().map(Json::string))
                .noneMatch(
                    text ->
                        text.equals(name)
                            || text.endsWith("/" + name)
                            || text.endsWith("\\" + name));
    return isName ? name : of(call.kind());
  }
}
