package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.common.Efforts;
import dev.agentcli.engines.common.Help;
import dev.agentcli.engines.common.InstallPlaces;
import dev.agentcli.engines.common.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** OpenCode 1 and 2, over {@code run --format json}. */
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

  /** For {@link java.util.ServiceLoader}. */
  public OpenCodeEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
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
    // Earlier builds of version 1 cannot be kept from a repository's configuration.
    if (second || help.flags().contains("--pure")) {
      capabilities.addAll(Set.of(Capability.READ_ONLY, Capability.WORKSPACE_WRITE));
    }
    return new Installation(executable, help.version(), help.flags(), capabilities);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    Major major = Major.of(installation);
    checkModel(request, major);
    OpenCodeQueries queries = new OpenCodeQueries(installation, probes);
    List<String> warnings = new ArrayList<>();
    Command.Builder command =
        Major.command(installation, "run", "--format=json").directory(request.directory());
    RunConfig config = new RunConfig(probes);
    Optional<String> model = request.model();
    String repository = "";
    if (request.access().isConfined()) {
      model = OpenCodeConfinement.apply(request, major, queries, config, command, probes);
      repository =
          RepositoryInstructions.read(
              request.directory(), List.of("AGENTS.md", "CLAUDE.md"), probes, warnings::add);
    } else {
      unconfined(request, major, queries, config, command);
    }
    config.instructions(RepositoryInstructions.combined(request, repository));
    config.applyTo(command);

    if (major == Major.V1) {
      command.arguments("--dir=" + request.directory());
      model.ifPresent(id -> command.arguments("--model=" + id));
      if (request.effort().isPresent()) {
        checkVariant(
            request.effort().get(),
            model.or(() -> UserConfig.read(probes).model()),
            queries,
            probes);
        command.arguments("--variant=" + request.effort().get());
      }
      if (installation.flags().contains("--print-logs")) {
        // The cause of an "unknown" error is only in the log.
        command.arguments("--print-logs", "--log-level=ERROR");
      }
    } else {
      model.ifPresent(
          id ->
              command.arguments(
                  "--model=" + id + request.effort().map(variant -> "#" + variant).orElse("")));
    }
    if (installation.flags().contains("--thinking")) {
      command.arguments("--thinking");
    }
    if (request.session().isPresent()) {
      if (!queries.canResume(request.session().get(), request.directory())) {
        return new Launch.Fail(
            Failure.of(
                Failure.Kind.SESSION_NOT_FOUND,
                "OpenCode has no session " + request.session().get().id()));
      }
      command.arguments("--session=" + request.session().get().id());
    } else if (installation.flags().contains("--title")) {
      // Without one, a model is called to make it up.
      command.arguments("--title=agentcli");
    }
    if (request.isFork()) {
      command.arguments("--fork");
    }
    return new Launch.Start(command.build(), "run", new OpenCodeProtocol(), warnings);
  }

  private static void unconfined(
      Request request,
      Major major,
      OpenCodeQueries queries,
      RunConfig config,
      Command.Builder command) {
    if (request.access() == Access.FULL) {
      command.arguments("--auto");
    }
    if (!request.extraDirectories().isEmpty()) {
      config.merge(
          Json.object(
              "permission",
              Json.object("external_directory", PathRules.allowing(request.extraDirectories()))));
    }
    Optional<String> agent = request.option(OpenCodeOptions.AGENT);
    if (agent.isPresent()) {
      if (major == Major.V1) {
        // Version 1 would warn, and run its default agent.
        queries.agent(agent.get(), probe -> probe.directory(request.directory()));
      }
      command.arguments("--agent=" + agent.get());
    }
  }

  private static void checkModel(Request request, Major major) {
    if (request.model().filter(model -> !model.contains("/")).isPresent()) {
      throw new RequestRefusedException(
          "OpenCode names a model as provider/model, not '" + request.model().get() + "'");
    }
    if (major == Major.V2 && request.effort().isPresent() && request.model().isEmpty()) {
      throw new RequestRefusedException(
          "OpenCode 2 takes an effort (its variant) only together with a model. Set the model too");
    }
    if (major == Major.V2
        && (request.model().orElse("") + request.effort().orElse("")).contains("#")) {
      throw new RequestRefusedException(
          "OpenCode 2 reads '#' as the start of a variant. Leave it out of the model and the effort");
    }
  }

  /** Version 1 ignores a variant that it does not know. */
  private static void checkVariant(
      String variant, Optional<String> model, OpenCodeQueries queries, Probes probes) {
    probes.once(
        "variant " + variant + " " + model,
        () -> {
          List<Model> all = queries.models();
          List<Model> candidates =
              all.stream().filter(listed -> model.map(listed.id()::equals).orElse(true)).toList();
          // A model that is not listed fails by itself, or is the repository's own.
          if (!candidates.isEmpty()) {
            Efforts.require(
                variant,
                model.orElse("any OpenCode model"),
                candidates.stream()
                    .flatMap(listed -> listed.efforts().stream())
                    .distinct()
                    .toList());
          }
        });
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    return new OpenCodeQueries(installation, probes).models();
  }
}
