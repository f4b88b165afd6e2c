package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.engines.real.PinnedCli;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The sample of docs/testing.md. */
@Tag("real")
class ScriptedModelSampleTest {
  @Test
  void theRealCliReadsAFileForTheModel(@TempDir Path temp, @TempDir Path repository)
      throws IOException {
    Path claude = PinnedCli.CLAUDE.executable();
    Path pom = Files.writeString(repository.resolve("pom.xml"), "<project/>");

    try (ScriptedModel model = ScriptedModel.start()) {
      ScriptedHome home = ScriptedHome.create(temp, model);
      model.enqueue(Reply.text("Let me look.").andRead(pom), Reply.text("Looks fine"));
      Agent agent =
          Agent.builder("claude")
              .executable(claude)
              .cleanEnvironment()
              .environment(home.environment())
              .directory(repository)
              .build();

      assertThat(agent.run("Review").text()).isEqualTo("Looks fine");
      assertThat(model.requests().get(1).mentions("<project/>")).isTrue();
    }
  }
}
