package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The MCP servers that the host adds. OpenCode goes on without one that fails, and only logs it.
 */
final class OpenCodeServers {
  /** A rule for a server's tools, NAME_*, would match these names of OpenCode's own too. */
  private static final Pattern RESERVED = Pattern.compile("external|opencode|plan|doom|browser");

  private static final Pattern FAILED =
      Pattern.compile(
          "^timestamp=\\S+ level=WARN \\S+ message=\"(?:server unavailable|mcp connect failed)\" (?:key|server)=(\\S+) ");
  private static final Pattern CAUSE =
      Pattern.compile(" status\\.error=(\"(?:[^\"\\\\]++|\\\\.)*+\")");

  private static final Pattern CLOSED =
      Pattern.compile(
          "^timestamp=\\S+ level=WARN \\S+ message=\"(?:MCP connection closed|mcp transport error)\" server=(\\S+)");

  private final List<McpServer> servers;
  private final Duration callTimeout;

  /** A server that has gone since it started, or "". Read outside the serial order. */
  private volatile String gone = "";

  OpenCodeServers(Request request) {
    servers = request.mcpServers();
    callTimeout = request.callTimeout();
  }

  /** Lets the servers start and their tools run, or refuses the turn. */
  void allow(Major major, OpenCodeSettings user, RunConfig config) {
    for (McpServer server : servers) {
      String name = server.name();
      if (RESERVED.matcher(name).matches()) {
        throw new RequestRefusedException(
            "OpenCode has tools of its own under the name '" + name + "'. Rename the MCP server");
      } else if (major == Major.V2 && user.denies("mcp", name)) {
        throw new RequestRefusedException(
            "A policy in OpenCode's configuration denies the MCP server '" + name + "'");
      }
      if (major == Major.V2) {
        config.policy("mcp:" + name, "allow");
      }
      config.merge(Json.object("permission", Json.object(name + "_*", "allow")));
      config.merge(Json.object("experimental", Json.object("mcp_timeout", callTimeout.toMillis())));
    }
  }

  void define(RunConfig config) {
    for (McpServer server : servers) {
      config.merge(
          Json.object(
              "mcp", Json.object(server.name(), definition(server, config).with("enabled", true))));
    }
  }

  private static Json definition(McpServer server, RunConfig config) {
    if (server instanceof McpServer.Http http) {
      return Json.object("type", "remote", "url", config.text(http.url().toString()))
          .with("headers", texts(http.headers(), config))
          .with("oauth", false);
    }
    McpServer.Stdio stdio = (McpServer.Stdio) server;
    List<String> command =
        Stream.concat(Stream.of(stdio.command()), stdio.arguments().stream())
            .map(config::text)
            .toList();
    return Json.object("type", "local", "command", command)
        .with("environment", texts(stdio.environment(), config));
  }

  private static Map<String, String> texts(Map<String, String> values, RunConfig config) {
    Map<String, String> texts = new TreeMap<>(values);
    texts.replaceAll((name, value) -> config.text(value));
    return texts;
  }

  /** Whether a tool's name, which is SERVER_TOOL, is from one of them. */
  boolean offer(String tool) {
    return servers.stream().anyMatch(server -> tool.startsWith(server.name() + "_"));
  }

  List<String> names() {
    return servers.stream().map(McpServer::name).toList();
  }

  /** OpenCode never starts a server again, so a process that has lost one takes no more turns. */
  boolean allRun() {
    return gone.isEmpty();
  }

  /** Goes on, unless a server has gone since the process was chosen for the turn. */
  void requireRunning(Out out, Consumer<Out> then) {
    if (allRun()) {
      then.accept(out);
    } else {
      out.abort(Failure.of(Failure.Kind.CLI_ERROR, "The MCP server '" + gone + "' has ended"));
    }
  }

  /** Ends the turn if this line of the log says that one of them did not start. */
  void watch(String line, Out out) {
    Matcher closed = CLOSED.matcher(line);
    if (closed.find() && names().contains(closed.group(1)) && isLocal(closed.group(1))) {
      gone = closed.group(1);
    }
    Matcher failed = FAILED.matcher(line);
    if (failed.find() && names().contains(failed.group(1))) {
      Matcher cause = CAUSE.matcher(line);
      out.abort(
          Failure.of(
              Failure.Kind.CLI_ERROR,
              "The MCP server '"
                  + failed.group(1)
                  + "' did not start"
                  + (cause.find() ? ": " + Json.parse(cause.group(1)).string() : "")));
    }
  }

  private boolean isLocal(String name) {
    return servers.stream()
        .anyMatch(server -> server instanceof McpServer.Stdio && server.name().equals(name));
  }
}
