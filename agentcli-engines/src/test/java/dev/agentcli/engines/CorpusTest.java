package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Approval;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The decoders over output that was captured elsewhere. The folder is not part of the project; the
 * system property agentcli.corpus names it.
 */
@Tag("corpus")
class CorpusTest {
  private static final Map<String, Wire> FOLDERS =
      Map.of(
          "claude-2.1.358",
          Wire.CLAUDE,
          "codex-0.177.4",
          Wire.CODEX,
          "opencode-1.19.5",
          Wire.OPENCODE_1,
          "opencode-2.2.5",
          Wire.OPENCODE_2);

  /** Captures of something else than a one-shot turn in the format that the engines ask for. */
  private static final Pattern OTHER_INVOCATION =
      Pattern.compile(
          "(bidi|app|acp|auth|login|format|models)(-.*)?|version|run-help|debug-models|mcp-list|text-mode|help.txt");

  private static Path corpus() {
    String folder = System.getProperty("agentcli.corpus");
    assertThat(folder).as("the system property agentcli.corpus").isNotNull();
    return Path.of(folder);
  }

  /** The captures that do not complete. Each row is a folder's prefix, an ending and names. */
  private static Map<String, String> endings() throws IOException {
    Map<String, String> endings = new HashMap<>();
    try (InputStream table = CorpusTest.class.getResourceAsStream("capture-endings.txt")) {
      for (String row :
          new String(table.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> !line.startsWith("#"))
              .toList()) {
        List<String> words = List.of(row.split(" +"));
        FOLDERS.keySet().stream()
            .filter(folder -> folder.startsWith(words.get(0)))
            .forEach(
                folder ->
                    words.stream()
                        .skip(2)
                        .forEach(name -> endings.put(folder + "/" + name, words.get(1))));
      }
    }
    return endings;
  }

  @TestFactory
  List<DynamicTest> everyOneShotCaptureHasItsOutcome() throws IOException {
    Map<String, String> endings = endings();
    List<DynamicTest> tests = new ArrayList<>();
    for (Map.Entry<String, Wire> cli : FOLDERS.entrySet()) {
      for (Path capture : list(corpus().resolve("captures").resolve(cli.getKey()))) {
        String name = cli.getKey() + "/" + capture.getFileName();
        if (!OTHER_INVOCATION.matcher(capture.getFileName().toString()).matches()) {
          String expected = endings.getOrDefault(name, "COMPLETED");
          endings.remove(name);
          tests.add(
              DynamicTest.dynamicTest(name, () -> checkCapture(cli.getValue(), capture, expected)));
        }
      }
    }
    assertThat(endings).as("rows without a capture").isEmpty();
    return tests;
  }

  private static void checkCapture(Wire wire, Path capture, String expected) throws IOException {
    Json run = Json.parse(Files.readString(capture.resolve("run.json")));
    String stderr = Files.readString(capture.resolve("stderr"));
    Replay replay =
        new Replay(wire, Files.readAllBytes(capture.resolve("stdout")))
            .exiting((int) run.integer("exit").orElseThrow(), stderr);
    TurnResult result = replay.run();

    assertThat(Replay.ending(result)).as("%s: %s", capture, result).isEqualTo(expected);
    assertThat(replay.events(Event.ToolFinished.class))
        .hasSameSizeAs(replay.events(Event.ToolStarted.class));
    if (result.isCompleted()
        && !result.text().isEmpty()
        && !run.toString().contains("--json-schema")) {
      assertThat(replay.events(Event.Message.class))
          .anyMatch(message -> result.text().endsWith(message.text()));
      assertThat(result.usage().hasFigures()).isTrue();
    }
  }

  /** Each turn of each dialogue, with the records that the CLI sent for it. */
  @TestFactory
  Stream<DynamicTest> everyTwoWayCaptureOfClaudeHasItsOutcomes() throws IOException {
    Map<String, String> endings =
        Map.ofEntries(
            Map.entry("bidi-bad-line", "CLI_ERROR"),
            Map.entry("bidi-control-misc", "COMPLETED PROVIDER_ERROR COMPLETED"),
            Map.entry("bidi-initialize-only", "PROTOCOL"),
            Map.entry("bidi-interrupt-bash", "INCOMPLETE"),
            Map.entry("bidi-interrupt-bash-background", "INCOMPLETE"),
            Map.entry("bidi-interrupt-permission", "INCOMPLETE"),
            Map.entry("bidi-interrupt-stream", "INCOMPLETE COMPLETED"),
            Map.entry("bidi-permission-deny-interrupt", "INCOMPLETE"),
            Map.entry("bidi-resume-unknown", "SESSION_NOT_FOUND"),
            Map.entry("bidi-sigint-bash", "INCOMPLETE"),
            Map.entry("bidi-sigterm-bash", "INCOMPLETE"));
    return list(corpus().resolve("captures/claude-2.1.358")).stream()
        .filter(capture -> Files.exists(capture.resolve("dialogue.jsonl")))
        .map(
            capture ->
                DynamicTest.dynamicTest(
                    capture.getFileName().toString(),
                    () ->
                        assertThat(String.join(" ", turnEndings(capture)))
                            .as("%s", capture.getFileName())
                            .matches(
                                endings.getOrDefault(
                                    capture.getFileName().toString(), "COMPLETED( COMPLETED)*"))));
  }

  private static List<String> turnEndings(Path capture) throws IOException {
    List<String> turns = new ArrayList<>(List.of(""));
    boolean ended = false;
    for (Json entry :
        Files.readAllLines(capture.resolve("dialogue.jsonl")).stream().map(Json::parse).toList()) {
      String type = Json.parse(entry.string("line")).string("type");
      // A lifecycle record names the capture's prompt, which is not the one that is sent here.
      if (entry.string("dir").equals("out") && !type.equals("command_lifecycle")) {
        turns.add(turns.remove(turns.size() - 1) + entry.string("line") + "\n");
        ended |= type.equals("result");
      } else if (ended && type.equals("user")) {
        turns.add("");
        ended = false;
      }
    }
    int exit =
        (int)
            Json.parse(Files.readString(capture.resolve("run.json"))).integer("exit").orElseThrow();
    return turns.stream()
        .map(
            records ->
                Replay.ending(
                    new Replay(Wire.CLAUDE, records)
                        .exiting(exit, "")
                        .agent()
                        .approvals(Approval::allow)
                        .streaming(true)
                        .build()
                        .run("question")))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "claude-2.1.358, max-tokens-recovered, 'First half, second half.'",
    "claude-2.1.358, subagent-background, Parent answer two.",
    "codex-0.177.4, multi-message, Final answer.",
    "opencode-1.19.5, stream-cut, Done.",
    "opencode-2.2.5, stream-cut, Partial textDone.",
    "opencode-2.2.5, finish-length, Cut off in the midDone."
  })
  void answersThatSpanRecordsAreWhole(String folder, String name, String answer)
      throws IOException {
    assertThat(
            new Replay(
                    FOLDERS.get(folder),
                    Files.readAllBytes(
                        corpus().resolve("captures/" + folder + "/" + name + "/stdout")))
                .run()
                .text())
        .isEqualTo(answer);
  }

  @TestFactory
  Stream<DynamicTest> everyWildFileHasItsOutcome() throws IOException {
    Path wild = corpus().resolve("wild");
    List<String[]> rows =
        Files.readAllLines(wild.resolve("expected.tsv")).stream()
            .skip(1)
            .map(row -> row.split("\t", -1))
            .toList();
    assertThat(list(wild).stream().filter(file -> file.toString().endsWith(".jsonl")))
        .hasSameSizeAs(rows);
    return rows.stream()
        .map(
            row ->
                DynamicTest.dynamicTest(
                    row[0],
                    () -> {
                      Wire wire =
                          Stream.of(Wire.values())
                              .filter(candidate -> candidate.engine.equals(row[1]))
                              .findFirst()
                              .orElseThrow();
                      Replay replay =
                          new Replay(wire, Files.readAllBytes(wild.resolve(row[0])))
                              .exiting(Integer.parseInt(row[2]), "");
                      TurnResult result = replay.run();

                      assertThat(result.outcome())
                          .as("%s", result)
                          .isEqualTo(row[3].equals("success") ? Outcome.COMPLETED : Outcome.FAILED);
                      assertThat(result.session().map(Session::id)).hasValue(row[4]);
                      assertThat(result.isCompleted() ? result.text() : "")
                          .endsWith(row[5].translateEscapes());
                      assertThat(replay.events(Event.ToolStarted.class))
                          .hasSize(Integer.parseInt(row[6]));
                    }));
  }

  @TestFactory
  Stream<DynamicTest> everyAntigravityFileHasItsOutcome() throws IOException {
    Map<String, String> endings =
        Map.ofEntries(
            Map.entry("success-plain.jsonl", "COMPLETED OK\n"),
            Map.entry("structured-output.jsonl", "COMPLETED {\"ok\":true"),
            Map.entry("two-turns-one-process.jsonl", "COMPLETED INTERRUPTED\n"),
            Map.entry("subagents-two-messages.jsonl", "COMPLETED Here are the contents reported"),
            Map.entry("command-failed-turn-ok.jsonl", "COMPLETED The command exited with code 1"),
            Map.entry("compact-empty-success.jsonl", "COMPLETED "),
            Map.entry("denied-old-error.json", "PERMISSION_DENIED"),
            Map.entry("timeout-old-error.jsonl", "TIMED_OUT"),
            Map.entry("bad-api-key.jsonl", "AUTHENTICATION"),
            Map.entry("interrupted.jsonl", "CANCELLED"),
            Map.entry("unknown-model.jsonl", "MODEL_UNAVAILABLE"),
            Map.entry("service-unavailable.jsonl", "PROVIDER_ERROR"),
            Map.entry("schema-file-missing.stderr.txt", "CLI_ERROR"));
    return list(corpus().resolve("wild/antigravity")).stream()
        .filter(file -> !file.endsWith("SOURCES.md"))
        .map(
            file ->
                DynamicTest.dynamicTest(
                    file.getFileName().toString(),
                    () -> {
                      String expected = endings.get(file.getFileName().toString());
                      String text = Files.readString(file);
                      boolean onStderr = file.toString().endsWith(".txt");
                      TurnResult result =
                          new Replay(Wire.ANTIGRAVITY, onStderr ? "" : text)
                              .exiting(
                                  expected.startsWith("COMPLETED") ? 0 : 1, onStderr ? text : "")
                              .run();
                      assertThat(Replay.ending(result) + " " + result.partialText())
                          .startsWith(expected);
                    }));
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }
}
