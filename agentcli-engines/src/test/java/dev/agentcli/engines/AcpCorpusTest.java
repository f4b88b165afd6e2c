package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Copilot's and Gemini's captured dialogues, from the folder that agentcli.corpus names. */
@Tag("corpus")
class AcpCorpusTest {
  @ParameterizedTest
  @CsvSource({
    "copilot, copilot-1.0.102, Done., 100",
    "gemini, gemini-0.72.0, Hello from the mock., 120"
  })
  void bothTurnsHaveTheirOwnAnswerAndUsage(
      String engine, String folder, String second, long input, @TempDir Path directory)
      throws IOException {
    String corpus = System.getProperty("agentcli.corpus");
    assertThat(corpus).as("the system property agentcli.corpus").isNotNull();
    // What the agent printed after each request. Ours have the same ids.
    Map<Json, List<String>> printed = new HashMap<>();
    List<String> lines = new ArrayList<>();
    AcpPeer peer = new AcpPeer();
    for (String row :
        Files.readAllLines(Path.of(corpus, "captures", folder, "acp-turns", "dialogue.jsonl"))) {
      Json entry = Json.parse(row);
      if (entry.string("dir").equals("in")) {
        Json request = Json.parse(entry.string("line"));
        lines = new ArrayList<>();
        printed.put(request.get("id"), lines);
        peer.on(request.string("method"), ours -> printed.getOrDefault(ours.get("id"), List.of()));
      } else if (entry.string("dir").equals("out")) {
        lines.add(entry.string("line"));
      }
    }

    try (Conversation chat = peer.agent(Engines.load().engine(engine), directory).build().open()) {
      for (String answer : List.of("Hello from the mock.", second)) {
        List<Event> events = new ArrayList<>();
        TurnResult result = chat.run(Prompt.of("Go"), events::add);
        assertThat(result.text()).isEqualTo(answer);
        assertThat(result.usage().inputTokens()).hasValue(input);
        assertThat(result.usage().totalTokens()).hasValue(150);
        assertThat(events).noneMatch(Event.Unknown.class::isInstance);
      }
    }
  }
}
