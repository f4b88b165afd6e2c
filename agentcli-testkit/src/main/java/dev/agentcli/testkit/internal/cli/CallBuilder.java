package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.testkit.internal.cli.Wire.strings;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.relay.Connection;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What a host has told one process so far. Each prompt makes a {@link Call} of it. */
public final class CallBuilder {
  public Path directory;
  public List<String> extraDirectories = List.of();
  public Optional<String> model = Optional.empty();
  public Optional<String> effort = Optional.empty();
  public Access access = Access.AS_CONFIGURED;
  public Optional<String> session = Optional.empty();
  public boolean fork;

  /** How many entries of the history a fork keeps. */
  public long forkLength = Long.MAX_VALUE;

  public String instructions = "";
  public Optional<Json> schema = Optional.empty();
  public final List<Attachment> attachments = new ArrayList<>();
  public final List<McpServer> mcpServers = new ArrayList<>();
  public boolean ephemeral;

  private final Connection process;

  public CallBuilder(Connection process) {
    this.process = process;
    directory = process.directory();
  }

  public Call build(String prompt) {
    return new Call(
        prompt,
        directory,
        process.arguments(),
        process.environment(),
        model,
        effort,
        access,
        session,
        fork,
        instructions,
        schema,
        attachments,
        mcpServers.stream()
            .filter(server -> !server.name().matches(HostServer.NAME + "(-hook)?"))
            .toList(),
        ephemeral,
        process.pid());
  }

  /** The next prompt goes on in this session, with attachments of its own. */
  public void continueIn(String id) {
    session = Optional.of(id);
    fork = false;
    attachments.clear();
  }

  public void attach(String name, String base64) {
    attachments.add(
        Attachment.of(name.isEmpty() ? "attachment" : name, Base64.getDecoder().decode(base64)));
  }

  /** Takes a server with its variables or headers. The target is its URL, or its command line. */
  public void addServer(String name, String url, List<String> command, Map<String, String> values) {
    mcpServers.add(
        url.isEmpty()
            ? new McpServer.Stdio(name, command.get(0), command.subList(1, command.size()), values)
            : new McpServer.Http(name, URI.create(url), values));
  }

  /** Takes a server in the usual form, with its headers under this field and each text changed. */
  public void addServer(String name, Json server, String headers, UnaryOperator<String> change) {
    String url = change.apply(server.string("url"));
    addServer(
        name,
        url,
        Stream.concat(Stream.of(server.string("command")), strings(server.list("args")).stream())
            .map(change)
            .toList(),
        strings(server.get(url.isEmpty() ? "env" : headers), change));
  }

  /** The server of this name, if it is one that has a URL. */
  public Optional<McpServer.Http> httpServer(String name) {
    return mcpServers.stream()
        .filter(server -> server instanceof McpServer.Http && server.name().equals(name))
        .map(McpServer.Http.class::cast)
        .findFirst();
  }

  public Workspace workspace() {
    List<Path> roots = new ArrayList<>(List.of(directory));
    extraDirectories.forEach(extra -> roots.add(PathText.resolve(directory, extra)));
    return new Workspace(roots);
  }
}
