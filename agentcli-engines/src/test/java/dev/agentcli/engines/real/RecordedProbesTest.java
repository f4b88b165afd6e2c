package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Failure;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Some CLIs tell of a cut answer only outside their output. A replay must tell of it too. */
@Tag("real")
class RecordedProbesTest {
  @ParameterizedTest
  @EnumSource(names = "GEMINI")
  void aReplayGivesTheVerdictsThatNeededAProbe(PinnedCli cli) throws Exception {
    try (CliBench bench = cli.bench()) {
      bench.model.enqueue(Reply.text("Whole"), Reply.text("Cut").endingAtTokenLimit());
      Recorder recorder = new Recorder();
      Agent agent = bench.agent().launcher(recorder).build();
      List<TurnResult> recorded = converse(agent);
      Path file = bench.root.resolve("fixture.jsonl");
      recorder.fixture(agent, recorded.get(1)).write(file);

      try (FakeAgent fake = FakeAgent.replaying(Fixture.read(file))) {
        List<TurnResult> replayed = converse(fake.agent().directory(bench.workspace).build());

        for (List<TurnResult> results : List.of(recorded, replayed)) {
          assertThat(results.get(0).text()).isEqualTo("Whole");
          assertThat(results.get(0).warnings()).isEmpty();
          assertThat(results.get(1).failure().map(Failure::kind))
              .hasValue(Failure.Kind.OUTPUT_LIMIT);
          assertThat(results.get(1).usage().totalTokens())
              .isEqualTo(recorded.get(0).usage().totalTokens());
        }
      }
      assertThat(Files.readString(file)).doesNotContain(bench.root.toString());
    }
  }

  private static List<TurnResult> converse(Agent agent) {
    try (Conversation chat = agent.open()) {
      return List.of(chat.run("First"), chat.run("Second"));
    }
  }
}
