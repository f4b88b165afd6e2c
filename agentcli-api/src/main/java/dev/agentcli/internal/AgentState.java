package dev.agentcli.internal;

import dev.agentcli.Agent;

/** An agent's settings, and what it remembers between turns. */
public record AgentState(Agent agent, Settings settings, Inspector inspector, Grants grants) {}
