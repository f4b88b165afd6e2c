package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.engines.acp.AcpDialect;
import dev.agentcli.engines.acp.AcpProtocol;
import dev.agentcli.engines.acp.PathScope;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Request;
import java.util.Optional;

/** Plans one process. */
final class CopilotLaunch {
  private CopilotLaunch() {}

  static Launch of(Plan plan) {
    Request request = plan.request();
    Command.Builder command = plan.command("--acp");
    CopilotSettings settings = new CopilotSettings(request.directory(), plan.probes());
    Optional<CopilotConfinement> confinement =
        request.access().isConfined()
            ? Optional.of(CopilotConfinement.of(plan, settings))
            : Optional.empty();
    confinement.ifPresent(confined -> confined.apply(plan, command));
    if (request.access() == Access.FULL) {
      command.arguments("--allow-all");
    }
    CopilotPolicy.model(request).ifPresent(model -> command.arguments("--model=" + model));
    request.effort().ifPresent(effort -> command.arguments("--reasoning-effort=" + effort));
    new CopilotContext(plan, settings).addHostInstructions(command);
    CopilotServers servers = new CopilotServers(request);
    servers.define(command);

    PathScope scope =
        new PathScope(request, CopilotConfinement.OWN_FILES, settings.userFolder(), plan.probes());
    CopilotEvents events = new CopilotEvents(servers, CopilotPolicy.model(request));
    AcpDialect dialect =
        new AcpDialect(
            CopilotDialect.TRAITS,
            new CopilotDialect(events),
            new CopilotPolicy(plan, confinement, scope, servers, events));
    return plan.start(command.build(), AcpProtocol.NAME, new AcpProtocol(request, dialect));
  }
}
