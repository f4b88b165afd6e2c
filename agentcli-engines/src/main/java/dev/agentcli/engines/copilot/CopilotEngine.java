package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** GitHub Copilot CLI, over the Agent Client Protocol. */
public final class CopilotEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "copilot",
          List.of(),
          "GitHub Copilot CLI",
          List.of("copilot"),
          InstallPlaces.including(),
          "");

  private static final String MCP_CONFIG = "--additional-mcp-config";
  private static final List<String> CONFINING =
      List.of(
          "--available-tools",
          "--disable-mcp-server",
          "--disable-builtin-mcps",
          "--disallow-temp-dir");
  private static final Map<Capability, List<String>> FLAGS =
      Map.ofEntries(
          Map.entry(Capability.READ_ONLY, CONFINING),
          Map.entry(Capability.WORKSPACE_WRITE, CONFINING),
          Map.entry(Capability.NAMED_COMMANDS, CONFINING),
          Map.entry(Capability.AS_CONFIGURED, List.of()),
          Map.entry(Capability.FULL, List.of("--allow-all")),
          Map.entry(Capability.MODEL, List.of("--model")),
          Map.entry(Capability.EFFORT, List.of("--reasoning-effort")),
          Map.entry(Capability.INSTRUCTIONS, List.of()),
          Map.entry(Capability.EXTRA_DIRECTORIES, List.of()),
          Map.entry(Capability.RESUME, List.of()),
          Map.entry(Capability.STREAMING, List.of()),
          Map.entry(Capability.APPROVALS, List.of()),
          Map.entry(Capability.WARM, List.of()),
          Map.entry(Capability.SCHEMA, List.of()),
          Map.entry(Capability.IMAGES, List.of()),
          Map.entry(Capability.MCP_SERVERS, List.of(MCP_CONFIG)),
          Map.entry(Capability.TOKEN_CAP, List.of()),
          Map.entry(Capability.STEP_CAP, List.of()));

  /** For {@link java.util.ServiceLoader}. */
  public CopilotEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Help help = Help.ask(DESCRIPTOR, Command.builder(executable).build(), probes, "--help");
    help.require("--acp");
    if (!Help.isAtLeast(help.version(), 1, 0, 81)) {
      throw new AgentException(
          "%s is GitHub Copilot CLI %s, whose errors cannot be told from its answers. Update it to 1.0.81 or later"
              .formatted(executable, help.version()));
    }
    return new Installation(executable, help.version(), help.flags(), help.capabilities(FLAGS));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Command.Builder command = installation.command("--acp").directory(request.directory());
    List<String> serverSources = CopilotConfinement.serverSources(request, probes);
    if (request.access().isConfined()) {
      CopilotConfinement.apply(request, installation, command, probes);
    } else if (request.access() == Access.FULL) {
      command.arguments("--allow-all");
    }
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    request.effort().ifPresent(effort -> command.arguments("--reasoning-effort=" + effort));
    if (!request.mcpServers().isEmpty()) {
      // Copilot ignores a stdio server that is named in the protocol.
      Map<String, Json> servers = new LinkedHashMap<>();
      request.mcpServers().forEach(server -> servers.put(server.name(), describe(server)));
      command
          .arguments(MCP_CONFIG + "=@" + Command.pathOf("mcp.json"))
          .privateFile("mcp.json", Json.object("mcpServers", servers).toString());
    }
    PathScope scope =
        new PathScope(
            request, CopilotConfinement.OWN_FILES, CopilotConfinement.userFolder(probes), probes);
    CopilotEvents events = new CopilotEvents(request.mcpServers());
    AcpDialect dialect =
        new AcpDialect(
            CopilotDialect.TRAITS,
            new CopilotDialect(events),
            new CopilotPolicy(request, scope, serverSources, events));
    return new Launch.Start(command.build(), AcpProtocol.NAME, new AcpProtocol(request, dialect));
  }

  private static Json describe(McpServer server) {
    Json entry;
    if (server instanceof McpServer.Http http) {
      entry = Json.object("type", "http", "url", http.url().toString(), "headers", http.headers());
    } else {
      McpServer.Stdio stdio = (McpServer.Stdio) server;
      entry =
          Json.object("type", "local", "command", stdio.command())
              .with("args", stdio.arguments())
              .with("env", stdio.environment());
    }
    if (Pattern.compile("\\$[{A-Za-z_]").matcher(entry.toString()).find()) {
      throw new RequestRefusedException(
          "Copilot would take a '$' in the settings of the MCP server %s for a variable. Start the server from a script"
              .formatted(server.name()));
    }
    return entry.with("tools", List.of("*"));
  }
}
