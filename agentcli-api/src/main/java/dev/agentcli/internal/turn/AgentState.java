package dev.agentcli.internal.turn;

import dev.agentcli.Agent;
import dev.agentcli.internal.changes.ChangeTracker;
import dev.agentcli.internal.command.CommandScope;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.host.Grants;
import dev.agentcli.internal.host.HostPort;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.machine.InstallationCache;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;

/** An agent's settings, and what it remembers between turns. */
public record AgentState(
    Agent agent, Settings settings, InstallationCache installations, Grants grants) {
  public void check() {
    ChangeTracker.check(settings);
    installations.check(
        settings,
        (request, probes) -> {
          ProcessResources unused =
              resources(request.settings(), request.roots(), new Secrets(""), probes);
          unused.port().close();
          return unused;
        });
  }

  ProcessResources resources(Settings own, List<Path> directories, Secrets secrets, Probes probes) {
    return new ProcessResources(
        new HostPort(own.scheduler, own.machine(), secrets),
        new CommandScope(own, directories, installations.sandboxes(), probes));
  }
}
