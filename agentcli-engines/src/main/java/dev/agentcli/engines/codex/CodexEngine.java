package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.SignIn;
import dev.agentcli.engines.common.Help;
import dev.agentcli.engines.common.InstallPlaces;
import dev.agentcli.engines.common.Outputs;
import dev.agentcli.engines.common.RepositoryInstructions;
import dev.agentcli.engines.common.Uuids;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Codex, over {@code exec --json}. */
public final class CodexEngine implements Engine {
  private static final Descriptor DESCRIPTOR =
      new Descriptor(
          "codex",
          List.of(),
          "Codex",
          List.of("codex"),
          InstallPlaces.including("~/.codex/bin"),
          "");
  private static final List<String> CONFINING =
      List.of("--sandbox", "--ignore-rules", "--disable", "--config");
  private static final Map<Capability, List<String>> FLAGS =
      Map.of(
          Capability.READ_ONLY, CONFINING,
          Capability.WORKSPACE_WRITE, CONFINING,
          Capability.AS_CONFIGURED, List.of(),
          Capability.FULL, List.of("--dangerously-bypass-approvals-and-sandbox"),
          Capability.MODEL, List.of("--model"),
          Capability.EFFORT, List.of("--config"),
          Capability.INSTRUCTIONS, List.of(),
          Capability.EXTRA_DIRECTORIES, List.of("--add-dir"),
          Capability.MODEL_LIST, List.of());
  private static final int MAX_PROMPT = 1 << 20;

  /** For {@link java.util.ServiceLoader}. */
  public CodexEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    List<Probes.Output> outputs =
        probes.runAll(
            List.of(
                Command.builder(executable).arguments("--version").build(),
                Command.builder(executable).arguments("exec", "--help").build(),
                Command.builder(executable).arguments("features", "list").build()));
    Help help = new Help(DESCRIPTOR, executable, outputs.get(0), outputs.get(1));
    help.require("--json", "--skip-git-repo-check");
    Set<Capability> capabilities = help.capabilities(FLAGS);
    if (help.hasCommand("resume")) {
      capabilities.add(Capability.RESUME);
    }
    if (help.hasCommand("fork")) {
      capabilities.add(Capability.FORK);
    }
    Set<String> flags = new HashSet<>(help.flags());
    flags.addAll(CodexFeatures.switches(outputs.get(2)));
    return new Installation(executable, help.version(), flags, capabilities);
  }

  @Override
  public Launch plan(Request request, Installation installation, Probes probes) {
    if (request.session().filter(session -> !Uuids.isUuid(session.id())).isPresent()) {
      return Uuids.notFound(DESCRIPTOR);
    }
    Command.Builder command = installation.command("exec", "--json", "--skip-git-repo-check");
    List<String> warnings = new ArrayList<>();
    String repository = "";
    if (request.access().isConfined()) {
      CodexConfinement.apply(request, installation, command, probes, warnings::add);
      repository = CodexConfinement.instructions(request, probes, warnings::add);
    } else if (request.access() == Access.FULL) {
      command.arguments("--dangerously-bypass-approvals-and-sandbox");
    } else if (request.session().isPresent()) {
      CodexConfinement.restateConfiguredSandbox(
          request, installation, command, probes, warnings::add);
    }
    // Otherwise a provider that cannot be reached is retried until the deadline.
    command.arguments(CodexFeatures.disabling(installation, "unbounded_connection_retries"));
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    request
        .effort()
        .ifPresent(
            effort -> command.arguments("-c", "model_reasoning_effort=" + Toml.string(effort)));
    request.extraDirectories().forEach(directory -> command.arguments("--add-dir=" + directory));
    request
        .session()
        .ifPresent(
            session -> command.arguments(request.isFork() ? "fork" : "resume", session.id()));

    String input =
        RepositoryInstructions.aheadOf(
            request.prompt(), RepositoryInstructions.combined(request, repository));
    if (input.codePointCount(0, input.length()) > MAX_PROMPT) {
      throw new RequestRefusedException(
          "The prompt and instructions are over Codex's limit of 1,048,576 characters. Put the bulk in a file");
    }
    Protocol protocol = new CodexProtocol(input, CodexUsage.before(request.session(), probes));
    return new Launch.Start(
        command.arguments("-").directory(request.directory()).build(), "exec", protocol, warnings);
  }

  @Override
  public List<Model> models(Installation installation, Probes probes) {
    Json catalogue =
        Outputs.json(
            probes.run(installation.command("debug", "models").build()), "list Codex's models");
    return catalogue.list("models").stream()
        .filter(model -> model.string("visibility").equals("list"))
        .map(
            model ->
                new Model(
                    model.string("slug"),
                    model.string("display_name"),
                    model.list("supported_reasoning_levels").stream()
                        .map(level -> level.string("effort"))
                        .toList()))
        .toList();
  }

  @Override
  public SignIn signIn(Installation installation, Probes probes) {
    Probes.Output status = probes.run(installation.command("login", "status").build());
    if (status.status().isSuccess() || probes.environment().containsKey("CODEX_API_KEY")) {
      return SignIn.SIGNED_IN;
    }
    // Another provider takes its key from elsewhere, and the status does not cover that.
    boolean otherProvider = CodexFiles.userConfig(probes).contains("model_provider");
    return status.stderr().contains("Not logged in") && !otherProvider
        ? SignIn.SIGNED_OUT
        : SignIn.UNKNOWN;
  }
}
