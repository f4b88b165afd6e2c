package dev.agentcli.review;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.telemetry.MicrometerObserver;
import dev.agentcli.telemetry.OpenTelemetryObserver;
import dev.agentcli.testkit.FakeAgent;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationPredicate;
import io.opentelemetry.api.OpenTelemetry;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.Optional;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.http.server.observation.ServerRequestObservationContext;

/** The entry point, and the agent that every review uses. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(Settings.class)
public class ReviewApplication {
  private static final BigDecimal DEFAULT_COST = BigDecimal.ONE;
  private static final long DEFAULT_TOKENS = 1_000_000;

  public static void main(String[] arguments) {
    SpringApplication.run(ReviewApplication.class, arguments);
  }

  @Bean
  Agent agent(
      Settings settings, MeterRegistry meters, OpenTelemetry tracing, Optional<FakeAgent> demo) {
    Agent.Builder builder =
        demo.map(FakeAgent::agent).orElseGet(() -> Agent.builder(settings.engine()));
    Optional.ofNullable(settings.executable()).map(Path::of).ifPresent(builder::executable);
    Optional.ofNullable(settings.model()).ifPresent(builder::model);
    builder
        .directory(Path.of(settings.root()))
        .access(Access.READ_ONLY)
        .untrusted(true)
        .timeout(settings.timeout())
        .observer(MicrometerObserver.of(meters))
        .observer(OpenTelemetryObserver.of(tracing));
    cap(builder, settings);
    Agent agent = builder.build();
    // An engine that cannot keep these settings stops the start, not the first review.
    agent.check();
    return agent;
  }

  /** An open page asks for news every second, which would bury the reviews' traces. */
  @Bean
  ObservationPredicate withoutReads() {
    return (name, context) ->
        !(context instanceof ServerRequestObservationContext request
            && request.getCarrier().getMethod().equals("GET"));
  }

  private static void cap(Agent.Builder builder, Settings settings) {
    Optional.ofNullable(settings.maxCost()).ifPresent(builder::maxCost);
    Optional.ofNullable(settings.maxTokens()).ifPresent(builder::maxTokens);
    if (settings.maxCost() == null && settings.maxTokens() == null) {
      if (builder.build().status().capabilities().contains(Capability.COST_CAP)) {
        builder.maxCost(DEFAULT_COST);
      } else {
        builder.maxTokens(DEFAULT_TOKENS);
      }
    }
  }
}
