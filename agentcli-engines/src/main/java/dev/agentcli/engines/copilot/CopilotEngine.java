package dev.agentcli.engines.copilot;

import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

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
          Map.entry(Capability.COMMANDS, CONFINING),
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
          Map.entry(Capability.MCP_SERVERS, List.of(CopilotServers.FLAG)),
          Map.entry(Capability.HOST_TOOLS, List.of(CopilotServers.FLAG)),
          Map.entry(Capability.BEFORE_TOOL, List.of()),
          Map.entry(Capability.ARGUMENTS, List.of()),
          Map.entry(Capability.SESSION_LIST, List.of()),
          Map.entry(Capability.SESSION_HISTORY, List.of()),
          Map.entry(Capability.SLASH_COMMANDS, List.of()),
          Map.entry(Capability.COMPACT, List.of()),
          Map.entry(Capability.CONTEXT_GAUGE, List.of()),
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
    Help help =
        Help.ask(
            DESCRIPTOR,
            Command.builder(executable).build(),
            CopilotUpdates.state(probes),
            probes,
            "--help");
    help.require("--acp");
    // Before 1.0.81 errors look like answers, and 1.0.81 runs every call without asking.
    if (!Help.isAtLeast(help.version(), 1, 0, 83)) {
      throw new AgentException(
          "%s is GitHub Copilot CLI %s, which cannot be driven safely. Update it to 1.0.83 or later"
              .formatted(PathText.of(executable), help.version()));
    }
    Set<Capability> offered = help.capabilities(FLAGS);
    if (!Help.isAtLeast(help.version(), 1, 0, 89)) {
      // Over ACP they start an MCP server that a flag has disabled.
      offered.removeIf(capability -> CONFINING.equals(FLAGS.get(capability)));
    }
    return new Installation(executable, help.version(), help.flags(), offered);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    return Optional.of("Update it to 1.0.89 or later").filter(cure -> FLAGS.containsKey(lacking));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Wire acp = new Wire(AcpProtocol.NAME, FLAGS.keySet(), CopilotLaunch::of);
    return Wire.first(new Plan(request, installation, probes), List.of(acp));
  }
}
