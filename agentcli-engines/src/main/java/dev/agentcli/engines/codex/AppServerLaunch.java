package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Plans a process that speaks {@code app-server}, and the one thread that it will hold. */
final class AppServerLaunch {
  private AppServerLaunch() {}

  /** Whether the request asks for something that {@code exec} cannot do. */
  static boolean isNeeded(Request request, Installation installation) {
    return (request.isConversation() && installation.capabilities().contains(Capability.WARM))
        || request.isStreaming()
        || Asking.isNeeded(request)
        || request.maxTokens().isPresent()
        || request.maxSteps().isPresent()
        || !request.attachments().isEmpty()
        // With exec their tokens would be in arguments, or in variables that commands inherit.
        || !request.mcpServers().isEmpty()
        // These take a permission profile.
        || request.isUntrusted()
        || (request.allowsNetwork() && request.access() == Access.READ_ONLY);
  }

  static Launch plan(
      Request request, List<Path> guarded, Installation installation, Probes probes) {
    Command.Builder command = installation.command("app-server").directory(request.directory());
    List<String> warnings = new ArrayList<>();
    Json thread = thread(request);
    String repository = "";
    if (request.access().isConfined()) {
      command
          .arguments(CodexConfinement.arguments(request, installation, probes, warnings::add))
          .arguments(PermissionProfile.arguments(request, guarded, installation, probes));
      repository = CodexConfinement.instructions(request, probes, warnings::add);
      thread =
          thread
              .with("permissions", PermissionProfile.NAME)
              .with("approvalPolicy", Asking.isNeeded(request) ? "on-request" : "never")
              .with("approvalsReviewer", "user");
    } else {
      CodexServers.refuseNamesInUse(request, installation, probes);
      if (request.access() == Access.FULL) {
        thread = thread.with("sandbox", "danger-full-access").with("approvalPolicy", "never");
      } else if (request.session().isPresent()) {
        thread =
            thread.with(
                "sandbox",
                CodexConfinement.configuredSandbox(request, installation, probes, warnings::add));
      }
    }
    // With a goal, a thread starts turns that nobody asked for.
    command.arguments(
        CodexFeatures.disabling(installation, CodexFeatures.ENDLESS_RETRIES, "goals"));

    // Unlike exec, app-server does not read this variable. The store keeps its key off the disk.
    String apiKey = probes.environment().getOrDefault("CODEX_API_KEY", "").strip();
    if (!apiKey.isEmpty()) {
      command.arguments(Overrides.overrides("cli_auth_credentials_store=\"ephemeral\""));
    }

    // A thread that exists ignores new developer instructions.
    String preamble =
        request.session().isPresent() ? RepositoryInstructions.combined(request) : repository;
    CodexInput.of(request, preamble).checked();
    Protocol protocol =
        new AppServerProtocol(
            new AppServerHandshake(request, thread, apiKey),
            Locations.roots(request),
            guarded,
            preamble,
            CodexUsage.before(request.session(), probes));
    return new Launch.Start(command.build(), "app-server", protocol, warnings);
  }

  /** The thread's parameters, less those of the access level. */
  private static Json thread(Request request) {
    Json config = CodexServers.config(request.mcpServers());
    if (request.effort().isPresent()) {
      config = config.with("model_reasoning_effort", request.effort());
    }
    // The roots are always stated, since a thread keeps those of its earlier turns.
    Json thread =
        Json.object(
            "model", request.model(),
            "config", config,
            "runtimeWorkspaceRoots", Locations.roots(request));
    // Given a cwd, a new thread that may write saves it as trusted in the user's configuration.
    // Without one it takes the process's.
    return request
        .session()
        .map(
            session ->
                thread
                    .with("threadId", session.id())
                    .with("cwd", request.directory())
                    .with("excludeTurns", true))
        .orElseGet(
            () ->
                thread
                    .with("developerInstructions", request.instructions())
                    .with("ephemeral", request.isEphemeral()));
  }
}
