package dev.agentcli.integrations.boot;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.EngineStatus;
import dev.agentcli.SignIn;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Up if the CLI is installed, can keep the agent's settings and is not signed out. It calls no
 * model.
 */
public final class AgentHealthIndicator implements HealthIndicator {
  private final Agent agent;

  public AgentHealthIndicator(Agent agent) {
    this.agent = agent;
  }

  @Override
  public Health health() {
    Health.Builder health = Health.up().withDetail("engine", agent.engine());
    try {
      agent.check();
    } catch (AgentException e) {
      return health.down(e).build();
    }
    EngineStatus status = agent.status();
    health.withDetail("version", status.version()).withDetail("signIn", status.signIn());
    return (status.signIn() == SignIn.SIGNED_OUT ? health.down() : health).build();
  }
}
