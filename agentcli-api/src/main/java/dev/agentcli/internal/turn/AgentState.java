package dev.agentcli.internal.turn;

import dev.agentcli.Agent;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.host.Grants;
import dev.agentcli.internal.machine.InstallationCache;

/** An agent's settings, and what it remembers between turns. */
public record AgentState(
    Agent agent, Settings settings, InstallationCache installations, Grants grants) {}
