package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fixtures that earlier releases recorded, from the folder that agentcli.corpus names. */
@Tag("corpus")
class ReleasedFixturesTest {
  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "copilot", "gemini"})
  void eachReplaysInAScript(String cli, @TempDir Path directory) throws IOException {
    String corpus = System.getProperty("agentcli.corpus");
    assertThat(corpus).as("the system property agentcli.corpus").isNotNull();
    List<Path> releases;
    try (Stream<Path> listed = Files.list(Path.of(corpus, "released"))) {
      releases = listed.toList();
    }
    assertThat(releases).isNotEmpty();
    for (Path release : releases) {
      try (FakeAgent fake = FakeAgent.of(cli)) {
        fake.next().replays(Fixture.read(release.resolve(cli + ".jsonl")));

        TurnResult result = fake.agent().directory(directory).build().run("Say hello");

        assertThat(result.outcome()).as("%s", result).isEqualTo(Outcome.COMPLETED);
        assertThat(result.text()).isEqualTo("Recorded on " + cli + ".");
      }
    }
  }
}
