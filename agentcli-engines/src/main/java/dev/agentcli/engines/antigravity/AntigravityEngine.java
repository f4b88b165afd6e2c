package dev.agentcli.engines.antigravity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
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
          Map.entry(Capability.TOKEN_CAP, List.of()),
          Map.entry(Capability.STEP_CAP, List.of()));

  /** agy cuts its input at about 192,000 bytes and does not say so. */
  private static final int MAX_PROMPT_BYTES = 180_000;

  /** Otherwise an updater starts beside the turn, and replaces the executable. */
  private static final String NO_UPDATE = "AGY_CLI_DISABLE_AUTO_UPDATE";

  /** For {@link java.util.ServiceLoader}. */
  public AntigravityEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    Command program = Command.builder(executable).variable(NO_UPDATE, "true").build();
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
  public Launch plan(Request request, Installation installation, Probes probes) {
    String input =
        RepositoryInstructions.aheadOf(request.prompt(), request.instructions().orElse(""));
    if (input.getBytes(UTF_8).length > MAX_PROMPT_BYTES) {
      throw new RequestRefusedException(
          "The prompt and instructions are over 180,000 bytes, and Antigravity would cut them. Put the bulk in a file");
    }
    Command.Builder command =
        installation
            .command(
                "--input-format",
                "stream-json",
                "--output-format",
                "stream-json",
                "--disable-slash-commands")
            .variable(NO_UPDATE, "true")
            .directory(request.directory());
    if (installation.flags().contains("--add-dir")) {
      Locations.roots(request).forEach(root -> command.arguments("--add-dir", root.toString()));
    }
    if (installation.flags().contains("--print-timeout")) {
      // The deadline is ours. Only later versions take 0 for none.
      command.arguments(
          "--print-timeout", Help.isAtLeast(installation.version(), 1, 2, 6) ? "0" : "87600h");
    }
    if (request.access().isConfined()) {
      AntigravityConfinement.apply(request, command, probes);
    } else if (request.access() == Access.FULL) {
      command.arguments("--dangerously-skip-permissions");
    }
    request.model().ifPresent(model -> command.arguments("--model", model));
    request.effort().ifPresent(effort -> command.arguments("--effort", effort));
    request.session().ifPresent(session -> command.arguments("--conversation", session.id()));
    request
        .schema()
        .ifPresent(
            schema ->
                command
                    .privateFile("schema.json", schema.toString())
                    .arguments("--json-schema", Command.pathOf("schema.json")));
    return new Launch.Start(
        command.build(), "stream-json", new AntigravityProtocol(request, input));
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    Probes.Output output =
        probes.run(installation.command("models").variable(NO_UPDATE, "true").build());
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
