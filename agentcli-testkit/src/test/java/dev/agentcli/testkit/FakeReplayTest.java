package dev.agentcli.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A fake of a built-in CLI replays a fixture, with the test in the engine's place. */
class FakeReplayTest {
  private static final String GEMINI_TURN =
      """
      {'out':{'method':'session/update','params':{'update':{'sessionUpdate':'usage_update'}}}}
      {'out':{'id':3,'result':{'stopReason':'end_turn','usage':{'inputTokens':7,'outputTokens':2}}}}
      """;

  @TempDir Path directory;

  @Test
  void claudesSteeringAndCompactionAreNoTurns() throws IOException {
    Fixture fixture =
        fixture(
            "claude",
            """
            {'turn':['-p']}
            {'in':{'type':'user','message':{'content':'First'},'client_composed':true}}
            {'in':{'type':'user','message':{'content':'Steer'},'client_composed':true}}
            {'out':{'type':'result','result':'one'}}
            {'in':{'type':'user','message':{'content':'/compact'}}}
            {'out':{'type':'result','result':''}}
            {'in':{'type':'user','message':{'content':'Second'},'client_composed':true}}
            {'out':{'type':'result','result':'two'}}
            """);
    try (FakeAgent fake = FakeAgent.of("claude");
        Host host =
            new Host(
                fake,
                "-p",
                "--verbose",
                "--input-format=stream-json",
                "--output-format=stream-json")) {
      fake.otherwise().replays(fixture);

      for (String answer : List.of("one", "two")) {
        host.send("{'type':'user','message':{'content':'Go'}}");
        assertThat(host.await(record -> record.get("result").exists()).string("result"))
            .isEqualTo(answer);
      }
    }
  }

  @Test
  void geminiReportsTheResponsesOfAFixtureThatHasNoFile() throws IOException {
    List<Json> responses = geminiResponses(GEMINI_TURN);

    assertThat(responses).hasSize(1);
    assertThat(responses.get(0).toString())
        .contains("\"STOP\"", "\"promptTokenCount\":7", "\"candidatesTokenCount\":2");
    assertThat(directory.resolve("telemetry.json")).content().contains("[\"stop\"]");
  }

  @Test
  void geminiReportsTheResponsesOfAFixtureOfAGoogleAccount() throws IOException {
    String event =
        "{\n'attributes': {'event.name':'gemini_cli.api_response','role':'main',"
            + "'finish_reasons':['length','stop'],'input_token_count':9}\n}\n";
    Json file = Json.object("name", "responses.json", "text", event.replace('\'', '"'));

    List<Json> responses = geminiResponses(Json.object("file", file) + "\n" + GEMINI_TURN);

    assertThat(responses).hasSize(1);
    assertThat(responses.get(0).toString()).contains("\"length\"", "\"promptTokenCount\":9");
  }

  private List<Json> geminiResponses(String turn) throws IOException {
    Fixture fixture =
        fixture("gemini", "{'turn':['--acp']}\n{'in':{'id':3,'method':'session/prompt'}}\n" + turn);
    Path file = Files.createFile(directory.resolve("responses.json"));
    try (FakeAgent fake = FakeAgent.of("gemini");
        Host host = new Host(fake, "--acp", "--record-responses=responses.json")) {
      fake.next().replays(fixture);
      host.prompt(host.openSession(), "");
    }
    return Files.readAllLines(file).stream().map(Json::parse).toList();
  }

  @ParameterizedTest
  @ValueSource(strings = {"allow_once", "reject_once"})
  void copilotGoesOnAsRecordedWhateverTheAnswer(String option) throws IOException {
    Fixture approvals = Fixture.bundledTwoWay("copilot", "approvals");
    try (FakeAgent fake = FakeAgent.of("copilot");
        Host host = new Host(fake, "--acp")) {
      fake.otherwise().replays(approvals);
      String session = host.openSession();

      assertThat(host.prompt(session, option)).endsWith("Noted.");
      String second = host.prompt(session, option);
      if (option.equals("reject_once")) {
        second = host.prompt(session, option);
      }

      assertThat(second).endsWith("I may not.");
      assertThat(fake.calls()).hasSize(2);
    }
  }

  private static Fixture fixture(String engine, String turn) {
    return Fixture.parse(
        "{'fixture':1,'engine':'%s','origin':'authored'}\n%s{'exit':0}"
            .formatted(engine, turn)
            .replace('\'', '"'));
  }

  private final class Host implements AutoCloseable {
    private final Process process;
    private final BufferedReader out;

    Host(FakeAgent fake, String... arguments) throws IOException {
      List<String> command = new ArrayList<>(List.of(fake.executable().toString()));
      command.addAll(List.of(arguments));
      ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
      builder.environment().keySet().retainAll(List.of("SystemRoot"));
      builder.environment().put("GEMINI_TELEMETRY_OUTFILE", "telemetry.json");
      builder.environment().putAll(fake.environment());
      process = builder.redirectErrorStream(true).start();
      out = process.inputReader(UTF_8);
    }

    void send(String message) throws IOException {
      process.getOutputStream().write((message.replace('\'', '"') + "\n").getBytes(UTF_8));
      process.getOutputStream().flush();
    }

    Json await(Predicate<Json> wanted) {
      return out.lines().map(Json::parse).filter(wanted).findFirst().orElseThrow();
    }

    String openSession() throws IOException {
      Json params = Json.object("cwd", directory.toRealPath(), "mcpServers", List.of());
      send(Json.object("id", 1, "method", "session/new", "params", params).toString());
      return await(record -> record.get("result").exists()).get("result").string("sessionId");
    }

    /** Answers each request for approval with this option, and gives what the agent said. */
    String prompt(String session, String option) throws IOException {
      send(
          "{'id':2,'method':'session/prompt','params':{'sessionId':'%s','prompt':[{'type':'text','text':'Go'}]}}"
              .formatted(session));
      StringBuilder said = new StringBuilder();
      while (true) {
        Json record = await(Json::isObject);
        Json update = record.get("params").get("update");
        if (record.get("result").exists()) {
          return said.toString();
        } else if (record.string("method").equals("session/request_permission")) {
          send(
              "{'id':%s,'result':{'outcome':{'optionId':'%s'}}}"
                  .formatted(record.get("id"), option));
        } else if (update.string("sessionUpdate").equals("agent_message_chunk")) {
          said.append(update.get("content").string("text"));
        }
      }
    }

    @Override
    public void close() throws IOException {
      process.getOutputStream().close();
      process.onExit().join();
      out.close();
    }
  }
}
