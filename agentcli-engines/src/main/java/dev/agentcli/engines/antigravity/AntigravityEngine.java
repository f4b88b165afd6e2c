package dev.agentcli.engines.antigravity;

import dev.agentcli.Capability;
import dev.agentcli.Model;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.inspect.Outputs;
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
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Antigravity, over stream-json. Built from its documentation and others' captures, never run. */
public final class AntigravityEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "antigravity",
          List.of("agy"),
          "Antigravity",
          List.of("agy"),
          InstallPlaces.including("$LOCALAPPDATA/agy/bin", "~/.gemini/bin"),
          "Google is reported to bar programs from driving agy on a consumer Google sign-in, and may suspend the account. Use an API key or a Google Cloud sign-in, and check their terms.");
  private static final Map<Capability, List<String>> FLAGS =
      Map.ofEntries(
          Map.entry(Capability.AS_CONFIGURED, List.of()),
          Map.entry(Capability.FULL, List.of("--dangerously-skip-permissions")),
          Map.entry(Capability.MODEL, List.of("--model")),
          Map.entry(Capability.EFFORT, List.of("--effort")),
          Map.entry(Capability.INSTRUCTIONS, List.of()),
          Map.entry(Capability.EXTRA_DIRECTORIES, List.of("--add-dir")),
          Map.entry(Capability.RESUME, List.of("--conversation")),
          Map.entry(Capability.MODEL_LIST, List.of()),
          Map.entry(Capability.STREAMING, List.of()),
          Map.entry(Capability.SCHEMA, List.of("--json-schema")),
          Map.entry(Capability.ARGUMENTS, List.of()),
          Map.entry(Capability.TOKEN_CAP, List.of()),
          Map.entry(Capability.STEP_CAP, List.of()));

  private static final Set<Capability> BY_SETTINGS =
      Set.of(Capability.READ_ONLY, Capability.WORKSPACE_WRITE, Capability.NETWORK);
  private static final Wire STREAM_JSON =
      new Wire(
          AntigravityLaunch.WIRE,
          Stream.concat(FLAGS.keySet().stream(), BY_SETTINGS.stream()).collect(Collectors.toSet()),
          AntigravityLaunch::of);

  /** For {@link java.util.ServiceLoader}. */
  public AntigravityEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Command program =
        Command.builder(executable).variable(AntigravityLaunch.NO_UPDATE, "true").build();
    Help help = Help.ask(DESCRIPTOR, program, probes, "--help");
    help.require("--input-format", "--output-format", "--disable-slash-commands");
    Set<Capability> capabilities = help.capabilities(FLAGS);
    // The help of some versions that have --settings leaves it out.
    if (help.flags().contains("--settings") || Help.isAtLeast(help.version(), 1, 4, 11)) {
      capabilities.add(Capability.READ_ONLY);
      capabilities.add(Capability.NETWORK);
      if (help.flags().contains("--mode")) {
        capabilities.add(Capability.WORKSPACE_WRITE);
      }
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    return STREAM_JSON.serves().contains(lacking)
            && !Help.isAtLeast(installation.version(), 1, 4, 11)
        ? Optional.of("Update it to 1.4.11 or later")
        : Optional.empty();
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    return Wire.first(new Plan(request, installation, probes), List.of(STREAM_JSON));
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    Probes.Output output =
        probes.run(
            installation.command("models").variable(AntigravityLaunch.NO_UPDATE, "true").build());
    if (!output.status().isSuccess()) {
      throw Outputs.failure(output, "list Antigravity's models");
    }
    // An id has its effort built in.
    return output
        .stdout()
        .lines()
        .map(line -> line.split("\t", 2))
        .filter(fields -> fields.length == 2)
        .map(fields -> new Model(fields[0].strip(), fields[1].strip(), List.of()))
        .toList();
  }
}
