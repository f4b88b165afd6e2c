package dev.agentcli.engines.opencode;

import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Model;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** OpenCode 1 and 2, over {@code run --format json} or {@code acp}. */
public final class OpenCodeEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "opencode",
          List.of(),
          "OpenCode",
          List.of("opencode", "opencode2"),
          InstallPlaces.including("~/.opencode/bin"),
          "");
  private static final Map<Capability, List<String>> FLAGS =
      Map.of(
          Capability.AS_CONFIGURED, List.of(),
          Capability.MODEL, List.of("--model"),
          Capability.INSTRUCTIONS, List.of(),
          Capability.EXTRA_DIRECTORIES, List.of(),
          Capability.RESUME, List.of("--session"),
          Capability.FORK, List.of("--session", "--fork"),
          Capability.MODEL_LIST, List.of());
  private static final Set<Capability> ALWAYS =
      Set.of(
          Capability.ARGUMENTS,
          Capability.SCHEMA,
          Capability.COST_CAP,
          Capability.TOKEN_CAP,
          Capability.STEP_CAP);
  private static final Set<Capability> CAPS = Set.of(Capability.COST_CAP, Capability.TOKEN_CAP);
  private static final Set<Capability> RECENT =
      Set.of(
          Capability.READ_ONLY,
          Capability.WORKSPACE_WRITE,
          Capability.STREAMING,
          Capability.APPROVALS,
          Capability.WARM,
          Capability.NAMED_COMMANDS,
          Capability.NETWORK,
          Capability.IMAGES,
          Capability.MCP_SERVERS,
          Capability.HOST_TOOLS,
          Capability.COMMANDS,
          Capability.STEERING,
          Capability.QUESTIONS,
          Capability.SESSION_LIST,
          Capability.SESSION_HISTORY,
          Capability.SESSION_DELETE,
          Capability.FORK_AT,
          Capability.SLASH_COMMANDS,
          Capability.COMPACT,
          Capability.CONTEXT_GAUGE,
          Capability.BEFORE_TOOL,
          Capability.UNTRUSTED);

  private static final Set<Capability> ON_BOTH_WIRES =
      Set.of(
          Capability.READ_ONLY,
          Capability.AS_CONFIGURED,
          Capability.FULL,
          Capability.MODEL,
          Capability.EFFORT,
          Capability.INSTRUCTIONS,
          Capability.EXTRA_DIRECTORIES,
          Capability.RESUME,
          Capability.FORK,
          Capability.NETWORK,
          Capability.SCHEMA,
          Capability.STEP_CAP,
          Capability.ARGUMENTS,
          Capability.EPHEMERAL);

  /** For {@link java.util.ServiceLoader}. */
  public OpenCodeEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Set<EngineOption<?>> options() {
    return Set.of(OpenCodeOptions.AGENT, OpenCodeOptions.CONFIG);
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    // Where npm installs a script and not the binary, this variable chooses what the script runs.
    List<String> conditions =
        Locations.variable(probes, "OPENCODE_BIN_PATH").stream()
            .map(binary -> probes.machine().entry(binary).toString())
            .toList();
    Help help =
        Help.ask(
            DESCRIPTOR, Command.builder(executable).build(), conditions, probes, "run", "--help");
    help.require("--format", "--agent");
    boolean second = help.flags().contains("--standalone");
    if (!second) {
      help.require("--dir");
    }
    Set<Capability> capabilities = help.capabilities(FLAGS);
    if (second || help.flags().contains("--variant")) {
      capabilities.add(Capability.EFFORT);
    }
    Major.approvingFlag(help.flags()).ifPresent(flag -> capabilities.add(Capability.FULL));
    capabilities.addAll(ALWAYS);
    // The plugin that keeps the levels has been shown to hold on no earlier build.
    boolean recent =
        second
            ? Help.isAtLeast(help.version(), 2, 1, 2)
            : Help.isAtLeast(help.version(), 1, 17, 11);
    if (recent) {
      capabilities.addAll(RECENT);
    }
    // Version 2 keeps its credentials in the database that holds its transcripts.
    if (recent && !second) {
      capabilities.add(Capability.EPHEMERAL);
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    if (!RECENT.contains(lacking)) {
      return Optional.empty();
    }
    return Optional.of(
        "Update it to %s or later"
            .formatted(Major.of(installation) == Major.V1 ? "1.17.11" : "2.1.2"));
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    ModelChecks.spelling(request, Major.of(installation));
    Plan plan = new Plan(request, installation, probes);
    Json hostConfig = RunConfig.ofHost(request);
    OpenCodeQueries queries = new OpenCodeQueries(installation, probes, hostConfig);
    if (AcpProtocol.isQuery(request)) {
      return new OpenCodeSessions(plan, queries).launch();
    }
    OpenCodeSettings user = OpenCodeSettings.read(probes, hostConfig);
    Optional<OpenCodeConfinement> confinement =
        request.access().isConfined()
            ? Optional.of(new OpenCodeConfinement(plan, user, queries))
            : Optional.empty();
    Wire run =
        new Wire(
            "run",
            servedByRun(plan, user),
            same -> new OpenCodeLaunch(plan, user, confinement, false).launch());
    Wire acp =
        new Wire(
            AcpProtocol.NAME,
            servedByAcp(),
            same -> new OpenCodeLaunch(plan, user, confinement, true).launch());
    if (!installation.capabilities().contains(Capability.WARM)) {
      return Wire.first(plan, List.of(run));
    }
    boolean prefersRun =
        installation.preferredProtocol(probes).equals(Optional.of("run"))
            && run.serves().containsAll(request.needs());
    boolean hasShell =
        !prefersRun && confinement.map(OpenCodeConfinement::offerShell).orElse(false);
    return Wire.first(plan, hasShell ? List.of(acp) : List.of(run, acp));
  }

  private static Set<Capability> servedByRun(Plan plan, OpenCodeSettings user) {
    Set<Capability> served = EnumSet.copyOf(ON_BOTH_WIRES);
    served.addAll(CAPS);
    if (Major.of(plan.installation()) == Major.V2) {
      // It calls the model before a server has connected.
      served.addAll(List.of(Capability.WORKSPACE_WRITE, Capability.UNTRUSTED));
    } else if (plan.request().externalMcpServers().stream()
        .map(McpServer::name)
        .noneMatch(user.mcpServers()::contains)) {
      // In the configuration, a server would be merged with a namesake of the user's.
      served.add(Capability.MCP_SERVERS);
    }
    return served;
  }

  private static Set<Capability> servedByAcp() {
    Set<Capability> served = EnumSet.copyOf(ON_BOTH_WIRES);
    served.addAll(RECENT);
    served.addAll(CAPS);
    return served;
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    return new OpenCodeQueries(installation, probes, Json.object())
        .models().stream().map(OpenCodeQueries.Listed::model).toList();
  }
}
