package dev.agentcli.engines.wine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole turns on a Windows JVM, against the fake agent behind a .cmd shim. */
@Tag("wine")
class WindowsTurnTest {
  private static final String PROMPT = "\"é日本\" & echo %OS% | more ^\r\nsecond line\\";

  @TempDir Path folder;

  @BeforeAll
  static void needsWindows() {
    assertThat(System.getProperty("os.name")).startsWith("Windows");
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "antigravity"})
  void aTurnCompletesAndResumes(String cli) throws IOException {
    Path directory = Files.createDirectory(folder.resolve("a & b 100%"));
    try (FakeAgent fake = FakeAgent.of(cli)) {
      fake.next().says("Grüße 日本");
      fake.next().says("Again");
      Agent agent = fake.agent().directory(directory).build();

      TurnResult first = agent.run(PROMPT);
      assertThat(first.text()).isEqualTo("Grüße 日本");
      TurnResult second = agent.run(Prompt.of("More").resuming(first.session().orElseThrow()));

      assertThat(fake.executable()).hasExtension("cmd");
      assertThat(first.cleanup()).isEqualTo(Cleanup.confirmed());
      assertThat(second.text()).isEqualTo("Again");
      assertThat(fake.calls()).map(Call::prompt).containsExactly(PROMPT, "More");
    }
  }

  /** Closing the fake fails if a process of its own still runs. */
  @Test
  void cancellingEndsTheCliAndItsDaemon() {
    try (FakeAgent fake = FakeAgent.of("claude")) {
      fake.next().leavesDaemon().says("Working").hangs();

      try (Turn turn = fake.agent().directory(folder).build().start("Work")) {
        for (Event event : turn.events()) {
          if (event instanceof Event.Message) {
            turn.cancel();
          }
        }

        assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(turn.result().cleanup()).isEqualTo(Cleanup.confirmed());
      }
    }
  }
}
