package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.EngineOption;
import dev.agentcli.Json;
import dev.agentcli.Model;
import dev.agentcli.SignIn;
import dev.agentcli.engines.CodexOptions;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.common.inspect.InstallPlaces;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Uuids;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Codex, over {@code app-server}, or {@code exec --json} where a version is too old for that. */
public final class CodexEngine implements Engine {
  static final String UPDATE = "Update it to 0.142.5 or later";

  static final Set<EngineOption<?>> OPTIONS = Set.of(CodexOptions.CONFIG, CodexOptions.PROFILE);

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
      Map.ofEntries(
          Map.entry(Capability.READ_ONLY, CONFINING),
          Map.entry(Capability.WORKSPACE_WRITE, CONFINING),
          Map.entry(Capability.AS_CONFIGURED, List.of()),
          Map.entry(Capability.FULL, List.of("--dangerously-bypass-approvals-and-sandbox")),
          Map.entry(Capability.MODEL, List.of("--model")),
          Map.entry(Capability.EFFORT, List.of("--config")),
          Map.entry(Capability.INSTRUCTIONS, List.of()),
          Map.entry(Capability.EXTRA_DIRECTORIES, List.of("--add-dir")),
          Map.entry(Capability.MODEL_LIST, List.of()),
          Map.entry(Capability.SCHEMA, List.of("--output-schema")),
          Map.entry(Capability.EPHEMERAL, List.of("--ephemeral")));

  static final Set<Capability> OVER_APP_SERVER =
      Set.of(
          Capability.STREAMING,
          Capability.APPROVALS,
          Capability.WARM,
          Capability.NETWORK,
          Capability.IMAGES,
          Capability.MCP_SERVERS,
          Capability.TOKEN_CAP,
          Capability.STEP_CAP,
          Capability.ARGUMENTS);

  /** They take messages and settings that older versions lack, or on which they are not proved. */
  static final Set<Capability> ONLY_CURRENT =
      Set.of(
          Capability.HOST_TOOLS,
          Capability.BEFORE_TOOL,
          Capability.STEERING,
          Capability.QUESTIONS,
          Capability.SESSION_LIST,
          Capability.SESSION_HISTORY,
          Capability.SESSION_DELETE,
          Capability.FORK_AT,
          Capability.SLASH_COMMANDS,
          Capability.COMPACT,
          Capability.CONTEXT_GAUGE,
          Capability.QUOTA_GAUGE);

  /** For {@link java.util.ServiceLoader}. */
  public CodexEngine() {}

  @Override
  public Descriptor descriptor() {
    return DESCRIPTOR;
  }

  @Override
  public Installation inspect(Path executable, Probes probes) {
    List<Probes.Output> outputs =
        probes.describe(
            List.of(
                Command.builder(executable).arguments("--version").build(),
                Command.builder(executable).arguments("exec", "--help").build(),
                Command.builder(executable).arguments("features", "list").build()),
            List.of());
    Help help = new Help(DESCRIPTOR, executable, outputs.get(0), outputs.get(1));
    help.require("--json", "--skip-git-repo-check");
    Set<Capability> capabilities = help.capabilities(FLAGS);
    if (help.hasCommand("resume")) {
      capabilities.add(Capability.RESUME);
    }
    if (help.hasCommand("fork")) {
      capabilities.add(Capability.FORK);
    }
    // No help shows app-server's messages, or that a profile keeps allow rules in the sandbox.
    if (Help.isAtLeast(help.version(), 0, 142, 5) && help.flags().containsAll(CONFINING)) {
      capabilities.addAll(OVER_APP_SERVER);
      if (isCurrent(help.version())) {
        capabilities.addAll(ONLY_CURRENT);
      }
      Machine.OperatingSystem system = probes.machine().system();
      // PowerShell's wrapper is not taken off, and only Linux's sandbox is proved to confine reads.
      if (system != Machine.OperatingSystem.WINDOWS) {
        capabilities.add(Capability.NAMED_COMMANDS);
        capabilities.add(Capability.COMMANDS);
      }
      if (system == Machine.OperatingSystem.LINUX) {
        capabilities.add(Capability.UNTRUSTED);
      }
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
    Plan plan = new Plan(request, installation, probes);
    if (!CodexSessions.serves(request)) {
      CodexVariables.refuseOverridden(plan);
    }
    Wire exec = ExecLaunch.wire(request);
    if (!hasAppServer(installation)) {
      return Wire.first(plan, List.of(exec));
    }
    return Wire.first(
        plan,
        prefersExec(plan)
            ? List.of(exec, AppServerLaunch.WIRE)
            : List.of(AppServerLaunch.WIRE, exec));
  }

  static boolean isCurrent(String version) {
    return Help.isAtLeast(version, 0, 177, 0);
  }

  @Override
  public Set<EngineOption<?>> options() {
    return OPTIONS;
  }

  static boolean hasAppServer(Installation installation) {
    return installation.capabilities().contains(Capability.WARM);
  }

  @Override
  public Optional<String> cure(Capability lacking, Installation installation) {
    if (ONLY_CURRENT.contains(lacking)) {
      return Optional.of("Update it to 0.177.0 or later");
    }
    return Optional.of(UPDATE)
        .filter(
            unused ->
                !hasAppServer(installation) && AppServerLaunch.WIRE.serves().contains(lacking));
  }

  /** Over app-server, Codex's usual Windows sandbox cannot hold allow rules. Exec ignores them. */
  private static boolean prefersExec(Plan plan) {
    Path home = CodexSettings.home(plan.probes());
    return plan.isWindows()
        && plan.request().access() == Access.READ_ONLY
        && !CodexRules.in(home, plan.probes()).isEmpty()
        && ExecLaunch.obstacle(plan).isEmpty();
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
    boolean otherProvider = CodexSettings.mentions("model_provider", probes);
    return status.stderr().contains("Not logged in") && !otherProvider
        ? SignIn.SIGNED_OUT
        : SignIn.UNKNOWN;
  }
}
