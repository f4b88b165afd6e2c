package dev.agentcli.internal.turn;

import dev.agentcli.internal.command.CommandScope;
import dev.agentcli.internal.config.ProcessServices;
import dev.agentcli.internal.host.HostPort;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Sandbox;

/** What belongs to one process from its planning on: its port, and what its commands may do. */
record ProcessResources(HostPort port, CommandScope commands) implements ProcessServices {
  @Override
  public HostServer hostServer() {
    return port.address();
  }

  @Override
  public boolean offerShell(CommandRules rules) {
    return commands.offerShell(rules);
  }

  @Override
  public Sandbox.Policy commandPolicy(CommandRules rules) {
    return commands.policy(rules);
  }

  @Override
  public boolean hasShell() {
    return commands.hasShell();
  }

  @Override
  public boolean lacksSandbox() {
    return commands.lacksSandbox();
  }
}
