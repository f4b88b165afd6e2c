package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.common.wire.JsonRpc;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * OpenCode's captured ACP dialogues, from the folder that agentcli.corpus names. A capture holds
 * several sessions, so each prompt is replayed as a turn of its own, after the captured handshake.
 */
@Tag("corpus")
class OpenCodeCorpusTest {
  /** A request of the client's, and all that the agent printed up to its response. */
  private record Exchange(Json request, List<Json> printed) {}

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | turns         | OK OK OK OK
          2 | turns         | OK OK OK OK
          1 | readonly      | OK
          2 | readonly      | OK
          1 | model-mcp     | OK OK OK OK
          2 | model-mcp     | OK OK OK OK
          1 | load          | OK SESSION_NOT_FOUND
          2 | load          | OK SESSION_NOT_FOUND
          1 | permission    | OK PERMISSION_DENIED PERMISSION_DENIED CANCELLED OK
          2 | permission    | OK PERMISSION_DENIED PERMISSION_DENIED CANCELLED OK
          # Version 1 gives no status for the 401, and no sign of the answer that was cut.
          1 | cancel-errors | CANCELLED CANCELLED OK INVALID_REQUEST INVALID_REQUEST OK REFUSED OK OK INCOMPLETE
          # Version 2 takes "/init" for a command, and ends that turn before the model has answered.
          2 | cancel-errors | CANCELLED CANCELLED OK INVALID_REQUEST AUTHENTICATION OK REFUSED OK INCOMPLETE INCOMPLETE
          """)
  void everyPromptHasItsOutcome(int major, String name, String endings) throws IOException {
    List<Exchange> exchanges = exchanges(major, name);
    List<String> actual = new ArrayList<>();
    for (Exchange prompt : exchanges) {
      if (prompt.request.string("method").equals("session/prompt")) {
        List<Event> events = new ArrayList<>();
        TurnResult result = replay(major, exchanges.get(0), prompt, events);
        actual.add(Replay.ending(result).replace("COMPLETED", "OK"));
        assertThat(events.stream().filter(Event.ToolFinished.class::isInstance))
            .hasSameSizeAs(events.stream().filter(Event.ToolStarted.class::isInstance).toList());
        if (result.isCompleted()) {
          assertThat(result.text()).isNotBlank().doesNotContain("sub done");
          assertThat(result.usage().inputTokens()).isPresent();
        }
      }
    }
    assertThat(String.join(" ", actual)).isEqualTo(endings);
  }

  private static List<Exchange> exchanges(int major, String name) throws IOException {
    String corpus = System.getProperty("agentcli.corpus");
    assertThat(corpus).as("the system property agentcli.corpus").isNotNull();
    String folder = major == 1 ? "opencode-1.19.5" : "opencode-2.2.5";
    List<Exchange> exchanges = new ArrayList<>();
    for (String row :
        Files.readAllLines(Path.of(corpus, "captures", folder, "acp-" + name, "dialogue.jsonl"))) {
      Json entry = Json.parse(row);
      Json message = Json.parse(entry.string("line"));
      if (entry.string("dir").equals("out")) {
        exchanges.get(exchanges.size() - 1).printed.add(message);
      } else if (JsonRpc.isRequest(message)) {
        exchanges.add(new Exchange(message, new ArrayList<>()));
      }
    }
    return exchanges;
  }

  @SuppressWarnings("JdkObsolete") // SequenceInputStream takes an Enumeration.
  private static TurnResult replay(int major, Exchange hello, Exchange prompt, List<Event> events) {
    Json params = prompt.request.get("params");
    List<Json> records = new ArrayList<>(hello.printed);
    records.add(Json.object("id", 2, "result", Json.object("sessionId", params.get("sessionId"))));
    prompt.printed.forEach(
        record -> records.add(record.get("method").exists() ? record : record.with("id", 3)));
    boolean rejects = params.toString().contains("reject_once");
    Semaphore answers = new Semaphore(0);
    Iterator<Json> rest = records.iterator();
    Enumeration<InputStream> lines =
        new Enumeration<>() {
          private boolean asking;

          @Override
          public boolean hasMoreElements() {
            return rest.hasNext();
          }

          @Override
          public InputStream nextElement() {
            answers.acquireUninterruptibly(asking && rejects ? 1 : 0);
            Json record = rest.next();
            asking = record.string("method").equals("session/request_permission");
            return new ByteArrayInputStream((record + "\n").getBytes(UTF_8));
          }
        };
    Agent.Builder agent =
        new Replay(
                major == 1 ? Wire.OPENCODE_1 : Wire.OPENCODE_2,
                () -> new SequenceInputStream(lines))
            .agent()
            .access(rejects ? Access.AS_CONFIGURED : Access.FULL)
            .streaming(true);
    if (rejects) {
      agent.approvals(
          approval -> {
            approval.deny("No");
            answers.release();
          });
    }
    return agent.build().run(Prompt.of("question"), events::add);
  }
}
