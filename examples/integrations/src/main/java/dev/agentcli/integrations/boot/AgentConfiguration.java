package dev.agentcli.integrations.boot;

import dev.agentcli.Agent;
import dev.agentcli.TurnGroup;
import dev.agentcli.TurnObserver;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** An {@link Agent} from the application's properties, with each {@link TurnObserver} bean. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(AgentProperties.class)
public class AgentConfiguration {
  /** Spring closes it with the context, which cancels the turns and waits for their clean-up. */
  @Bean
  TurnGroup agentTurns() {
    return new TurnGroup();
  }

  @Bean
  Agent agent(AgentProperties properties, TurnGroup turns, ObjectProvider<TurnObserver> observers) {
    Agent.Builder agent = properties.builder().group(turns);
    observers.orderedStream().forEach(agent::observer);
    return agent.build();
  }

  @Bean
  AgentHealthIndicator agentHealthIndicator(Agent agent) {
    return new AgentHealthIndicator(agent);
  }
}
