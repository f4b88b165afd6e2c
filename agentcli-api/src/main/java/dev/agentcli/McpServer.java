package dev.agentcli;

import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An MCP server for an agent's turns. Immutable. The user's configuration is not touched. The
 * values of variables and headers are in no argument, log or {@code toString()}, so put tokens
 * there.
 */
public sealed interface McpServer {
  /** A server that the CLI starts. The name is letters, digits, dashes and single underscores. */
  static Stdio stdio(String name, String command, String... arguments) {
    return new Stdio(name, command, List.of(arguments), Map.of());
  }

  /** A server that already runs, over streamable HTTP. */
  static Http http(String name, URI url) {
    return new Http(name, url, Map.of());
  }

  String name();

  /** See {@link McpServer#stdio}. */
  record Stdio(String name, String command, List<String> arguments, Map<String, String> environment)
      implements McpServer {
    public Stdio {
      check(name, environment, "[A-Za-z_]\\w*");
      arguments = List.copyOf(arguments);
      environment = Map.copyOf(environment);
    }

    public Stdio withVariable(String variable, String value) {
      return new Stdio(name, command, arguments, plus(environment, variable, value));
    }

    @Override
    public String toString() {
      return "McpServer[" + name + ", " + command + "]";
    }
  }

  /** See {@link McpServer#http}. */
  record Http(String name, URI url, Map<String, String> headers) implements McpServer {
    public Http {
      check(name, headers, "[\\w-]+");
      if (!"http".equals(url.getScheme()) && !"https".equals(url.getScheme())) {
        throw new IllegalArgumentException(
            "The URL of the MCP server " + name + " is not http or https");
      }
      headers = Map.copyOf(headers);
    }

    public Http withHeader(String header, String value) {
      return new Http(name, url, plus(headers, header, value));
    }

    @Override
    public String toString() {
      return "McpServer[" + name + ", " + url.getHost() + "]";
    }
  }

  private static void check(String name, Map<String, String> entries, String keyPattern) {
    if (!name.matches("[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*")) {
      throw new IllegalArgumentException(
          "An MCP server's name is letters, digits, dashes and single underscores, not '"
              + name
              + "'");
    }
    entries.forEach(
        (key, value) -> {
          if (!key.matches(keyPattern) || value.contains("\0")) {
            throw new IllegalArgumentException(
                "The MCP server " + name + " cannot be given '" + key + "' with that value");
          }
        });
  }

  private static Map<String, String> plus(Map<String, String> map, String key, String value) {
    Map<String, String> copy = new HashMap<>(map);
    copy.put(key, value);
    return copy;
  }
}
