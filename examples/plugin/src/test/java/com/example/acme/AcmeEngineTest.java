package com.example.acme;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.TurnResult;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AcmeEngineTest {
  @TempDir Path directory;

  @Test
  void isFoundByItsIdAndRuns() {
    Path acme = Path.of("bin/acme").toAbsolutePath();

    Agent agent = Agent.builder("acme").executable(acme).directory(directory).build();
    TurnResult first = agent.run("Count these words");
    TurnResult second = agent.run(Prompt.of("And these").resuming(first.session().orElseThrow()));

    assertThat(first.text()).isEqualTo("Words in your prompt: 3");
    assertThat(second.text()).isEqualTo("Words in your prompt: 2");
    assertThat(AcmeEngine.class.getModule().isNamed()).isEqualTo(Boolean.getBoolean("modular"));
  }

  @Test
  void refusesWhatItDidNotDeclare() {
    Agent.Builder builder =
        Agent.builder("acme").executable(Path.of("bin/acme").toAbsolutePath()).directory(directory);

    assertThatThrownBy(() -> builder.access(Access.WORKSPACE_WRITE).build().run("Go"))
        .isInstanceOf(RequestRefusedException.class);
  }
}
