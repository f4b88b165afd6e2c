package dev.agentcli.engines.acp;

import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Request;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Knows the calls of the host's servers by the names that agents give them, since the protocol has
 * no field for a call's server.
 */
final class McpCalls {
  private static final String OF_HOST =
      "(?:Tool: )?(?:mcp(?:__|[_.]))?%1$s(?:__|[-_./:])(.+)|(.+) \\(%1$s MCP Server\\)";

  /**
   * Another server's tools are not known, so only forms that show where its name ends count. Else
   * "docs" would pass for a configured "docs-admin".
   */
  private static final String OF_SERVER =
      "(?:mcp__%1$s__(?!_|.*__)|(?:Tool: )?%1$s/)([\\w.-]+)|([\\w.-]+) \\(%1$s MCP Server\\)";

  private McpCalls() {}

  /** The call's name as SERVER_TOOL, if it is of a server that the request gave the agent. */
  static Optional<String> name(Json call, Request request) {
    // A title may be the model's own words, so the tool's name counts wherever it is given.
    String own = call.get("_meta").string("toolName");
    String name = own.isEmpty() ? call.string("name") : own;
    return tool(OF_HOST, HostServer.NAME, name)
        .filter(tool -> request.hostTools().stream().map(HostTool::name).anyMatch(tool::equals))
        .map(tool -> HostServer.NAME + "_" + tool)
        .or(
            () ->
                request.externalMcpServers().stream()
                    .flatMap(
                        server ->
                            tool(OF_SERVER, server.name(), name)
                                .map(tool -> server.name() + "_" + tool)
                                .stream())
                    .findFirst());
  }

  private static Optional<String> tool(String forms, String server, String name) {
    Matcher form = Pattern.compile(forms.formatted(Pattern.quote(server))).matcher(name);
    return form.matches()
        ? Optional.of(form.group(form.group(1) == null ? 2 : 1))
        : Optional.empty();
  }
}
