package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Plans one turn over {@code exec --json}. */
final class ExecLaunch {
  private static final String NAME = "exec";

  static final Set<Capability> SERVES =
      Set.of(
          Capability.READ_ONLY,
          Capability.WORKSPACE_WRITE,
          Capability.AS_CONFIGURED,
          Capability.FULL,
          Capability.MODEL,
          Capability.EFFORT,
          Capability.INSTRUCTIONS,
          Capability.EXTRA_DIRECTORIES,
          Capability.RESUME,
          Capability.FORK,
          Capability.SCHEMA,
          Capability.EPHEMERAL);

  private ExecLaunch() {}

  /** Its sandbox has a switch for the network only where it may write. */
  static Wire wire(Request request) {
    Set<Capability> serves = EnumSet.copyOf(SERVES);
    if (request.access() != Access.READ_ONLY) {
      serves.add(Capability.NETWORK);
    }
    return new Wire(NAME, serves, ExecLaunch::plan);
  }

  /** What this protocol could not keep of the request or of the user's restrictions. */
  static Optional<String> obstacle(Plan plan) {
    Request request = plan.request();
    Probes probes = plan.probes();
    boolean confined = request.access().isConfined();
    if (CodexEngine.OPTIONS.stream().anyMatch(option -> request.option(option).isPresent())) {
      return Optional.of("cannot take CodexOptions");
    } else if ((confined || restatesSandbox(request))
        && CodexSettings.mentions("default_permissions", probes)) {
      return Optional.of("would lose the permission profile in its config.toml");
    } else if (!confined) {
      return Optional.empty();
    } else if (plan.isWindows()
        && request.access() == Access.WORKSPACE_WRITE
        && !CodexEngine.hasAppServer(plan.installation())) {
      return Optional.of("may be read-only on Windows without saying so");
    }
    return Stream.concat(
            CodexRules.restricting(CodexSettings.home(probes), probes).stream()
                .map(rules -> "would lose the rules in " + PathText.of(rules)),
            CodexSandbox.of(request, probes).guarded().stream()
                .filter(path -> path.endsWith(".git"))
                .map(git -> "cannot be kept from writing " + PathText.of(git)))
        .findFirst();
  }

  private static boolean restatesSandbox(Request request) {
    return request.access() == Access.AS_CONFIGURED && request.session().isPresent();
  }

  private static Launch plan(Plan plan) {
    Optional<String> obstacle = obstacle(plan);
    if (obstacle.isPresent()) {
      throw new RequestRefusedException(
          "Codex %s %s. %s"
              .formatted(plan.installation().version(), obstacle.get(), CodexEngine.UPDATE));
    }
    Request request = plan.request();
    Command.Builder command = plan.command("exec", "--json", "--skip-git-repo-check");
    String repository = "";
    if (request.access().isConfined()) {
      confine(plan, command);
      // An untrusted project loses its AGENTS.md. A session has it from its first turn.
      if (request.session().isEmpty()) {
        repository =
            new CodexContext(plan, CodexSettings.of(Json.MISSING, Json.MISSING))
                .inPlaceOfFiles(false)
                .orElse("");
      }
    } else if (request.access() == Access.FULL) {
      command.arguments("--dangerously-bypass-approvals-and-sandbox");
    } else if (restatesSandbox(request)) {
      command.arguments("--sandbox=" + CodexConfinement.configuredSandbox(plan));
    }
    command.arguments(
        CodexFeatures.disabling(plan.installation(), List.of(CodexFeatures.ENDLESS_RETRIES)));
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    request
        .effort()
        .ifPresent(
            effort ->
                command.arguments(Overrides.of(Json.object("model_reasoning_effort", effort))));
    request
        .extraDirectories()
        .forEach(directory -> command.arguments("--add-dir=" + PathText.exact(directory)));
    if (request.isEphemeral()) {
      command.arguments("--ephemeral");
    }
    CodexInput input =
        CodexInput.of(request, RepositoryInstructions.combined(request, repository)).checked();
    input
        .schema()
        .ifPresent(
            schema ->
                command
                    .arguments("--output-schema=" + Command.pathOf("schema.json"))
                    .privateFile("schema.json", schema.toString()));
    request
        .session()
        .ifPresent(
            session -> command.arguments(request.isFork() ? "fork" : "resume", session.id()));
    return plan.start(
        command.arguments("-").build(),
        NAME,
        new ExecProtocol(
            request, input.text(), CodexUsage.before(request.session(), plan.probes())));
  }

  private static void confine(Plan plan, Command.Builder command) {
    boolean writes = plan.request().access() == Access.WORKSPACE_WRITE;
    Json settings =
        Json.object(
            "approval_policy",
            "never",
            "sandbox_workspace_write.writable_roots",
            List.of(),
            "sandbox_workspace_write.network_access",
            plan.request().allowsNetwork());
    List<String> servers = CodexServers.configured(plan);
    if (!servers.isEmpty()) {
      settings =
          settings.with("mcp_servers", Overrides.table(servers, Json.object("enabled", false)));
    }
    command
        .arguments(writes ? "--sandbox=workspace-write" : "--sandbox=read-only", "--ignore-rules")
        .arguments(Overrides.of(settings))
        .arguments(CodexConfinement.arguments(plan));
  }
}
