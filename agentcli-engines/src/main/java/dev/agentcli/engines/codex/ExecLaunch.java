package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;

/** Plans one turn over {@code exec --json}. */
final class ExecLaunch {
  private ExecLaunch() {}

  static Launch plan(Request request, Installation installation, Probes probes) {
    Command.Builder command = installation.command("exec", "--json", "--skip-git-repo-check");
    List<String> warnings = new ArrayList<>();
    String repository = "";
    if (request.access().isConfined()) {
      command
          .arguments(
              request.access() == Access.READ_ONLY
                  ? "--sandbox=read-only"
                  : "--sandbox=workspace-write",
              "--ignore-rules")
          .arguments(
              Overrides.overrides(
                  "approval_policy=\"never\"",
                  "sandbox_workspace_write.writable_roots=[]",
                  "sandbox_workspace_write.network_access=" + request.allowsNetwork()))
          .arguments(CodexConfinement.arguments(request, installation, probes, warnings::add));
      CodexConfinement.warnOfLostRules(probes, warnings::add);
      repository = CodexConfinement.instructions(request, probes, warnings::add);
    } else if (request.access() == Access.FULL) {
      command.arguments("--dangerously-bypass-approvals-and-sandbox");
    } else if (request.session().isPresent()) {
      command.arguments(
          "--sandbox="
              + CodexConfinement.configuredSandbox(request, installation, probes, warnings::add));
    }
    command.arguments(CodexFeatures.disabling(installation, CodexFeatures.ENDLESS_RETRIES));
    request.model().ifPresent(model -> command.arguments("--model=" + model));
    request
        .effort()
        .ifPresent(
            effort -> command.arguments("-c", "model_reasoning_effort=" + Overrides.string(effort)));
    request.extraDirectories().forEach(directory -> command.arguments("--add-dir=" + directory));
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
    return new Launch.Start(
        command.arguments("-").directory(request.directory()).build(),
        "exec",
        new ExecProtocol(input.text(), CodexUsage.before(request.session(), probes)),
        warnings);
  }
}
