package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Wire;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plans a process that speaks {@code app-server}. */
final class AppServerLaunch {
  static final Wire WIRE =
      new Wire(
          "app-server",
          Stream.of(
                  ExecLaunch.SERVES,
                  CodexEngine.OVER_APP_SERVER,
                  CodexEngine.ONLY_CURRENT,
                  Set.of(Capability.NAMED_COMMANDS, Capability.COMMANDS, Capability.UNTRUSTED))
              .flatMap(Set::stream)
              .collect(Collectors.toSet()),
          AppServerLaunch::plan);

  private AppServerLaunch() {}

  private static Launch plan(Plan plan) {
    Request request = plan.request();
    if (CodexSessions.serves(request)) {
      return CodexSessions.plan(plan);
    }
    Optional<CodexShell> shell =
        request.access().isConfined() ? Optional.of(new CodexShell(plan)) : Optional.empty();
    Command.Builder command = plan.command("app-server").arguments(RawSettings.arguments(plan));
    if (request.hasBeforeTool()) {
      command.arguments(CodexHook.arguments(plan));
    }
    if (request.access().isConfined()) {
      command.arguments(CodexConfinement.arguments(plan));
    }
    shell.ifPresent(commands -> commands.addTo(command, plan));
    if (!request.externalMcpServers().isEmpty()) {
      CodexServers.refuseNamesInUse(request, CodexServers.configured(plan));
    }
    // With a goal, a thread starts turns that nobody asked for.
    command.arguments(
        CodexFeatures.disabling(
            plan.installation(), List.of(CodexFeatures.ENDLESS_RETRIES, "goals")));

    // Unlike exec, app-server does not read this variable. The store keeps its key off the disk.
    String apiKey = plan.probes().environment().getOrDefault("CODEX_API_KEY", "").strip();
    if (!apiKey.isEmpty()) {
      plan.probes().secret("CODEX_API_KEY", apiKey);
      command.arguments(Overrides.of(Json.object("cli_auth_credentials_store", "ephemeral")));
    }

    CodexInput.ofFirstTurn(request).checked();
    String sandbox =
        request.access() == Access.AS_CONFIGURED && request.session().isPresent()
            ? CodexConfinement.configuredSandbox(plan)
            : "";
    AppServerThread thread =
        new AppServerThread(request, plan.installation(), shell, sandbox, RawSettings.layer(plan));
    return plan.start(
        command.build(),
        WIRE.name(),
        new AppServerProtocol(
            new AppServerHandshake(request, thread, apiKey),
            Locations.roots(request),
            shell,
            // A fork of a part has only that part's totals.
            request.forkBefore().isPresent()
                ? Usage.UNKNOWN
                : CodexUsage.before(request.session(), plan.probes())));
  }
}
