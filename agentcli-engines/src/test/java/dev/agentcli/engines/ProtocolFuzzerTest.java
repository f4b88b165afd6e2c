package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fuzzer's first inputs must get past each handshake, or it would explore little. */
class ProtocolFuzzerTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "claude",
        "codex",
        "codex/two-way",
        "opencode1",
        "opencode1/two-way",
        "opencode2",
        "opencode2/two-way",
        "antigravity",
        "copilot",
        "gemini"
      })
  void aFirstInputCompletesItsTurn(String protocol) throws IOException {
    ProtocolFuzzer fuzzer = new ProtocolFuzzer(protocol);

    TurnResult result = fuzzer.run(fuzzer.seed("demo"));

    assertThat(result.outcome()).as("%s", result).isEqualTo(Outcome.COMPLETED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "copilot", "gemini"})
  void aFirstTranscriptGivesItsHistory(String engine, @TempDir Path home) throws IOException {
    TranscriptFuzzer fuzzer = new TranscriptFuzzer(engine, home);

    assertThat(fuzzer.run(fuzzer.seed()))
        .hasAtLeastOneElementOfType(Event.Message.class)
        .hasAtLeastOneElementOfType(Event.ToolFinished.class);
  }
}
