package dev.agentcli.engines.opencode;

import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Model;
import dev.agentcli.engines.OpenCodeOptions;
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
import java.util.List;
import java.util.Map;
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
          Capability.FULL, List.of("--auto"),
          Capability.MODEL, List.of("--model"),
          Capability.INSTRUCTIONS, List.of(),
          Capability.EXTRA_DIRECTORIES, List.of(),
          Capability.RESUME, List.of("--session"),
          Capability.FORK, List.of("--session", "--fork"),
          Capability.MODEL_LIST, List.of());
  private static final Set<Capability> ALWAYS =
      Set.of(Capability.SCHEMA, Capability.COST_CAP, Capability.TOKEN_CAP, Capability.STEP_CAP);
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
          Capability.UNTRUSTED);

  /** For {@link java.util.ServiceLoader}. */
  public OpenCodeEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Set<EngineOption<?>> options() {
    return Set.of(OpenCodeOptions.AGENT);
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Help help = Help.ask(DESCRIPTOR, Command.builder(executable).build(), probes, "run", "--help");
    help.require("--format", "--agent");
    boolean second = help.flags().contains("--standalone");
    if (!second) {
      help.require("--dir");
    }
    Set<Capability> capabilities = help.capabilities(FLAGS);
    if (second || help.flags().contains("--variant")) {
      capabilities.add(Capability.EFFORT);
    }
    capabilities.addAll(ALWAYS);
    // Earlier builds of version 1 cannot be kept from a repository's configuration.
    boolean recentFirst = !second && help.flags().contains("--pure");
    if (second || recentFirst) {
      capabilities.addAll(RECENT);
    }
    // Version 2 keeps its credentials in the database that holds its transcripts.
    if (recentFirst) {
      capabilities.add(Capability.EPHEMERAL);
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    return new OpenCodeLaunch(request, installation, probes).launch();
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    return new OpenCodeQueries(installation, probes)
        .models().stream().map(OpenCodeQueries.Listed::model).toList();
  }
}
