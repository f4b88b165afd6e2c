package dev.agentcli.integrations;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Outcome;
import dev.agentcli.SignIn;
import dev.agentcli.Turn;
import dev.agentcli.integrations.boot.AgentConfiguration;
import dev.agentcli.integrations.boot.AgentHealthIndicator;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.Gate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.Status;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

class SpringBootTest extends ModelFixture {
  @EnableAutoConfiguration
  @Import(AgentConfiguration.class)
  static class Application {}

  private ConfigurableApplicationContext start(Class<?> source, String... more) {
    return new SpringApplicationBuilder(source)
        .bannerMode(Banner.Mode.OFF)
        .run(
            Stream.concat(Main.properties(FAKE, directory).stream(), Stream.of(more))
                .toArray(String[]::new));
  }

  @Test
  void thePropertiesReachTheCliAndClosingTheContextEndsItsTurn() throws Exception {
    Gate working = new Gate();
    FAKE.next().waitsAt(working);
    Turn turn;
    try (ConfigurableApplicationContext application =
        start(
            Application.class,
            "--agent.access=workspace-write",
            "--agent.model=haiku",
            "--agent.timeout=5m",
            "--agent.environment[ACME_URL]=here")) {
      HealthEndpoint health = application.getBean(HealthEndpoint.class);
      assertThat(requireNonNull(health.healthForPath("agent")).getStatus()).isEqualTo(Status.UP);
      turn = application.getBean(Agent.class).start("Go");
      working.awaitArrival();
    }

    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    Call call = FAKE.calls().get(0);
    assertThat(call.access()).isEqualTo(Access.WORKSPACE_WRITE);
    assertThat(call.model()).hasValue("haiku");
    assertThat(call.directory()).isEqualTo(directory.toRealPath());
    assertThat(call.environment()).containsEntry("ACME_URL", "here");
  }

  @Test
  void aMissingCliIsDownWithTheReason() {
    Agent missing = agent().toBuilder().executable(directory.resolve("absent")).build();

    Health health = new AgentHealthIndicator(missing).health();

    assertThat(health.getStatus()).isEqualTo(Status.DOWN);
    assertThat(health.getDetails().get("error")).asString().contains("absent");
  }

  @Test
  void aCliThatIsSignedOutIsDown() throws IOException {
    Path cli =
        Files.writeString(
            directory.resolve("claude"),
            """
            #!/bin/sh
            [ "$1" = auth ] || exec '%s' "$@"
            echo '{"loggedIn":false}'
            """
                .formatted(FAKE.executable()));
    assertThat(cli.toFile().setExecutable(true)).isTrue();

    Health health = new AgentHealthIndicator(agent().toBuilder().executable(cli).build()).health();

    assertThat(health.getStatus()).isEqualTo(Status.DOWN);
    assertThat(health.getDetails()).containsEntry("signIn", SignIn.SIGNED_OUT);
  }

  @Test
  void aMisspeltPropertyStopsTheStart() {
    assertThatThrownBy(() -> start(AgentConfiguration.class, "--agent.acces=full"))
        .rootCause()
        .hasMessageContaining("agent.acces");
  }
}
