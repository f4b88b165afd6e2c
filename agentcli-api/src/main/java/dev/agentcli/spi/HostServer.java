package dev.agentcli.spi;

import dev.agentcli.McpServer;
import java.net.URI;
import java.util.Map;

/**
 * Where one CLI process reaches the host: a port on loopback that is closed when the process ends.
 *
 * @param authorization the {@code Authorization} header that every request needs. Give it to the
 *     CLI on stdin, in a private file or in a variable, and never in an argument.
 */
public record HostServer(int port, String authorization) {
  /** The name of the MCP server that has the host's tools. */
  public static final String NAME = "agentcli";

  /** The name of the tool that {@link Request#offerShell} adds to it. */
  public static final String SHELL = "run_command";

  /**
   * In the {@code _meta} of a call of the shell, which no model writes: the {@code output} and the
   * {@code exitCode} to report in place of running the command, and whether it {@code asks} to run
   * unconfined. Rules and approvals apply as ever. The fake agent plays commands so.
   */
  public static final String PLAYED = "dev.agentcli/played";

  /** The server that {@link Request#mcpServers()} includes if there are host tools or a shell. */
  public McpServer.Http toolServer() {
    return new McpServer.Http(NAME, url("/mcp"), Map.of("Authorization", authorization));
  }

  /** JSON that is posted here goes to {@link Protocol#called}, whose reply is the response. */
  public URI callbackUrl(String name) {
    return url("/callback/" + name);
  }

  /**
   * For a hook that can only call MCP tools: a server that lists none. A call of any name goes to
   * {@link Protocol#called}, whose reply is the text of the result.
   */
  public McpServer.Http callbackServer() {
    return new McpServer.Http(
        NAME + "-hook", url("/callbacks"), Map.of("Authorization", authorization));
  }

  private URI url(String path) {
    return URI.create("http://127.0.0.1:" + port + path);
  }

  @Override
  public String toString() {
    return "HostServer[" + port + "]";
  }
}
