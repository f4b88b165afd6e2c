package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/** Codex's two-way captures, from the folder that the system property agentcli.corpus names. */
@Tag("corpus")
class CodexCorpusTest {
  /**
   * A capture, the ids of its requests that the engine makes too, and for each turn its ending,
   * tokens, tool calls and answer. The other requests are left out, with their responses.
   */
  private static final String ROWS =
      """
      app-api-errors | 1 2 3 4 5 6 7 8 9 10 | INVALID_REQUEST 0 0 | AUTHENTICATION 0 0 | RATE_LIMITED 0 0 | QUOTA_EXHAUSTED 0 0 | PROVIDER_ERROR 0 0 | PROVIDER_ERROR 0 0 | OUTPUT_LIMIT 120 0 | CONTEXT_OVERFLOW 0 0
      app-approval-command-accept | 1 2 3 | COMPLETED 240 1 Done.
      app-approval-command-cancel | 1 2 3 | CANCELLED 120 1
      app-approval-command-decline | 1 2 3 | COMPLETED 240 1 Done.
      app-approval-file-accept | 1 2 3 | COMPLETED 240 1 Done.
      app-approval-file-cancel | 1 2 3 | CANCELLED 120 1
      app-approval-file-decline | 1 2 3 | COMPLETED 240 1 Done.
      app-dynamic-tool | 1 2 3 | COMPLETED 360 2 Done.
      app-eof-mid-turn | 1 2 3 | INCOMPLETE 0 1
      app-interrupt | 1 2 3 5 | CANCELLED 120 1 | COMPLETED 120 0 ok
      app-interrupt-clean | 1 2 3 | CANCELLED 120 1
      app-interrupt-pending-approval | 1 2 3 | CANCELLED 120 1
      app-model-list | 1 | INCOMPLETE 0 0
      app-protocol-errors | 2 4 | CLI_ERROR 0 0
      app-resume-fork | 1 2 3 | COMPLETED 240 0 Done.
      app-resume-fork | 1 5 6 | COMPLETED 120 0 ok
      app-resume-fork | 1 7 | SESSION_NOT_FOUND 0 0
      app-safety | 1 3 4 | COMPLETED 600 0 Done.
      app-steer | 1 2 3 7 | COMPLETED 120 0 Steered answer. | COMPLETED 120 0 Done.
      app-turns | 1 2 3 4 5 | COMPLETED 120 0 Perché sì: 日本語 🙂 in pieces | COMPLETED 240 1 Done. | COMPLETED 120 0 {"n":1}
      """;

  private record Line(boolean sent, Json message) {}

  @TestFactory
  Stream<DynamicTest> everyTwoWayCaptureHasItsOutcomes() throws IOException {
    String corpus = System.getProperty("agentcli.corpus");
    assertThat(corpus).as("the system property agentcli.corpus").isNotNull();
    Path folder = Path.of(corpus, "captures", "codex-0.177.4");
    List<List<String>> rows = ROWS.lines().map(row -> List.of(row.split(" \\| "))).toList();
    try (Stream<Path> captures = Files.list(folder)) {
      assertThat(
              captures
                  .filter(capture -> Files.exists(capture.resolve("dialogue.jsonl")))
                  .map(capture -> capture.getFileName().toString()))
          .hasSameElementsAs(rows.stream().map(row -> row.get(0)).toList());
    }
    return rows.stream()
        .map(
            row ->
                DynamicTest.dynamicTest(
                    row.get(0) + " " + row.get(1),
                    () ->
                        check(
                            read(folder.resolve(row.get(0)), List.of(row.get(1).split(" "))),
                            row.subList(2, row.size()))));
  }

  private static List<Line> read(Path capture, List<String> ids) throws IOException {
    return Files.readAllLines(capture.resolve("dialogue.jsonl")).stream()
        .map(Json::parse)
        .map(line -> new Line(line.string("dir").equals("in"), Json.parse(line.string("line"))))
        .filter(line -> line.message.isObject())
        .filter(
            line ->
                line.sent != line.message.get("method").exists()
                    || ids.contains(line.message.get("id").toString()))
        .toList();
  }

  private static void check(List<Line> lines, List<String> expected) {
    CodexPeer peer = new CodexPeer(codex -> play(lines, codex));
    Json opening =
        lines.stream()
            .map(Line::message)
            .filter(message -> message.string("method").matches("thread/(resume|fork)"))
            .findFirst()
            .orElse(Json.MISSING);
    List<String> decisions = decisions(lines.stream().filter(Line::sent).map(Line::message));
    // The captures have no permission profile, so they would be refused at a confined level.
    Agent agent =
        opening.exists()
            ? peer.agent().access(Access.FULL).build()
            : peer.agent()
                .access(Access.AS_CONFIGURED)
                .approvals(asked -> decide(decisions, asked))
                .build();

    List<String> turns = new ArrayList<>();
    Prompt prompt = Prompt.of("question");
    if (opening.exists()) {
      Session session = Session.of("codex", opening.get("params").string("threadId"));
      boolean fork = opening.string("method").endsWith("fork");
      turns.add(run(agent, fork ? prompt.forking(session) : prompt.resuming(session)));
    } else if (expected.size() == 1) {
      turns.add(run(agent, prompt));
    } else {
      try (Conversation chat = agent.open()) {
        expected.forEach(unused -> turns.add(run(chat, prompt)));
      }
    }

    assertThat(turns).isEqualTo(expected);
    assertThat(decisions(peer.received().stream())).containsAll(decisions);
  }

  /** The engine declines where a capture cancels, and then interrupts if it has to. */
  private static List<String> decisions(Stream<Json> sent) {
    return sent.map(message -> message.get("result").string("decision"))
        .filter(decision -> !decision.isEmpty())
        .map(decision -> decision.replace("cancel", "decline"))
        .toList();
  }

  private static void decide(List<String> decisions, Approval asked) {
    if (decisions.contains("accept")) {
      asked.allow();
    } else if (decisions.contains("decline")) {
      asked.deny("No");
    }
  }

  private static String run(TurnRunner runner, Prompt prompt) {
    List<Event> events = new ArrayList<>();
    TurnResult result = runner.run(prompt, events::add);
    return "%s %d %d %s"
        .formatted(
            Replay.ending(result),
            result.usage().totalTokens().orElse(0),
            events.stream().filter(Event.ToolFinished.class::isInstance).count(),
            result.isCompleted() ? result.text() : "")
        .strip();
  }

  private static void play(List<Line> lines, CodexPeer codex) throws InterruptedException {
    Map<Json, Json> ownIds = new HashMap<>();
    for (Line line : lines) {
      Json id = line.message.get("id");
      String method = line.message.string("method");
      if (!line.sent) {
        codex.print(
            (method.isEmpty() ? line.message.with("id", ownIds.get(id)) : line.message) + "\n");
      } else if (method.isEmpty()) {
        codex.awaitAnswer(id);
      } else {
        ownIds.put(id, codex.await(method).get("id"));
      }
    }
    codex.exit();
  }
}
