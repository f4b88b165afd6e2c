package dev.agentcli.internal.config;

import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Sandbox;

/** What the loop gives the process that a request is planned for, or that takes it warm. */
public interface ProcessServices {
  HostServer hostServer();

  boolean offerShell(CommandRules rules);

  Sandbox.Policy commandPolicy(CommandRules rules);

  boolean hasShell();

  /** Whether commands were wanted, and the machine has no sandbox for them. */
  boolean lacksSandbox();
}
