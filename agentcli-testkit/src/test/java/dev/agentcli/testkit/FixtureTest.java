package dev.agentcli.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.internal.record.Scrubber;
import dev.agentcli.testkit.internal.record.Transcript;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FixtureTest {
  private static final AcmeEngine ACME = new AcmeEngine(AcmeEngine.Flaw.NONE);

  @TempDir Path directory;

  @Test
  void aFileAsEditorsSaveItReadsTheSame() throws IOException {
    Path saved = directory.resolve("saved.jsonl");
    Files.writeString(saved, "\uFEFF" + AcmeEngine.ANSWER.replace("\n", "\r\n\r\n"));

    assertThat(Fixture.read(saved).recording).isEqualTo(Fixture.parse(AcmeEngine.ANSWER).recording);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"fixture\":1|\"fixture\":2|line 1: fixture format 2 needs a later agentcli",
        "\"acme\"|\"../acme\"|line 1: \"engine\" is no engine's id",
        "{\"eof\":true}|{\"eof\"|line 7: not a JSON object",
        "{\"eof\":true}|{\"stdout\":1}|line 7: expected \"in\"",
        "{\"turn\"|{\"probe\"|has no turn"
      })
  void badFileIsRefusedWithItsLine(String good, String bad, String message) {
    assertThatThrownBy(() -> Fixture.parse(AcmeEngine.ANSWER.replace(good, bad)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }

  @Test
  void recordingOfAReplayReplaysElsewhere(@TempDir Path elsewhere) throws IOException {
    String leaky =
        AcmeEngine.ANSWER.replace(
            "Looking", "key sk-abcdefghijkl, hunter2-secret, own-word in /workspace/a.txt");
    Path file = directory.resolve("out/recorded.jsonl");
    try (FakeAgent original = FakeAgent.replaying(Fixture.parse(leaky))) {
      Recorder recorder = new Recorder().redact("own-word");
      Agent agent =
          agent(original).launcher(recorder).environment("ACME_TOKEN", "hunter2-secret").build();
      recorder.fixture(agent, agent.run("Hi")).write(file);
    }

    assertThat(Files.readString(file))
        .contains("key REDACTED, REDACTED, REDACTED in /workspace/a.txt", "\"version\":\"1.0\"")
        .doesNotContain(directory.toString());
    try (FakeAgent copy = FakeAgent.replaying(Fixture.read(file))) {
      List<Event> events = new ArrayList<>();
      TurnResult result =
          agent(copy)
              .directory(elsewhere)
              .model("new")
              .build()
              .run(Prompt.of("Two\nlines"), events::add);

      assertThat(result.text()).isEqualTo("Grüße");
      assertThat(Path.of(events.get(0).raw().string("cwd"))).isEqualTo(elsewhere.toRealPath());
      assertThat(copy.calls()).extracting(Call::prompt).containsExactly("Two\nlines");
    }
  }

  @Test
  void recordedPaceIsKeptWhenAskedFor() {
    try (FakeAgent fake = FakeAgent.replaying(Fixture.parse(AcmeEngine.ANSWER))) {
      Agent agent = agent(fake).build();
      agent.check();
      fake.next().atRecordedPace();

      assertThat(agent.run("Hi").duration()).isGreaterThanOrEqualTo(Duration.ofMillis(400));
    }
  }

  @Test
  void sourceOfTheCliAndNameOfTheMachineAreLeftOut() {
    Transcript noisy =
        new Transcript(
            List.of(),
            List.of(
                new Transcript.Entry(0, Transcript.Channel.ERR, "3 | var p={}\n"),
                new Transcript.Entry(0, Transcript.Channel.ERR, "RequestError\n"),
                new Transcript.Entry(
                    0,
                    Transcript.Channel.OUT,
                    Json.object("serverName", "laptop", "installationId", "1") + "\n")),
            0);

    Transcript clean = new Scrubber().turn(noisy);

    assertThat(clean.text(Transcript.Channel.ERR)).isEqualTo("RequestError\n");
    assertThat(clean.text(Transcript.Channel.OUT)).contains("REDACTED").doesNotContain("laptop");
  }

  @Test
  void helpKeepsOnlyItsFlagsAndSubcommands() {
    String help =
        """
        The best tool for anything.

        Commands:
          exec     Run it non-interactively
                   and wrap

        Options:
          -m, --model <MODEL>  A well-chosen model (see --list)
        """;

    assertThat(Scrubber.flagsAndSubcommands(help).lines().map(String::strip))
        .containsExactly("exec", "-m", "--model", "--list");
  }

  @Test
  void probeLosesPromptsAndSecretsOverManyLines() {
    List<Transcript.Entry> lines =
        """
        {
          "slug": "m1", "base_instructions": "You are", "description": "Prose",
          "options": {"apiKey": "abc", "url": "https://me:pw@host/v1", "max_tokens": 5},
          "env": {"DB": "postgres"}
        }
        """
            .lines()
            .map(line -> new Transcript.Entry(0, Transcript.Channel.OUT, line + "\n"))
            .toList();

    Transcript clean = new Scrubber().probe(new Transcript(List.of("config"), lines, 0));

    assertThat(clean.text(Transcript.Channel.OUT).replace('"', '\''))
        .isEqualTo(
            "{'slug':'m1','options':{'apiKey':'REDACTED','url':'https://REDACTED@host/v1',"
                + "'max_tokens':5},'env':{'DB':'REDACTED'}}\n");
  }

  @Test
  void secretThatIsSplitOverDeltasIsRemoved() {
    List<Transcript.Entry> deltas =
        Stream.of("The key is s", "k-abcd", "efghijkl.")
            .map(
                piece ->
                    Json.object(
                        "event", Json.object("index", 0, "delta", Json.object("text", piece))))
            .map(record -> new Transcript.Entry(0, Transcript.Channel.OUT, record + "\n"))
            .toList();

    Transcript clean = new Scrubber().turn(new Transcript(List.of(), deltas, 0));

    assertThat(clean.entries())
        .map(entry -> entry.json().get("event").get("delta").string("text"))
        .containsExactly("The key is REDACTED.", "", "");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'partial_json':'{\\'content\\':\\'a\\\\nsk-MARK12345678\\\\t/opt/MARK/a'}",
        "\u001b[31msk-MARK12345678\u001b[0m in \u001b[1m/opt/MARK",
        "redis://:MARK@localhost",
        "{'set-cookie':['id=MARK']}",
        "{'credentials':{'login':{'pin':'MARK'}}}",
        "\uFEFF{'password':'MARK'}",
        "{'text':'-----BEGIN RSA PRIVATE KEY-----\\nProc-Type: 4\\nMARK\\n-----END RSA PRIVATE KEY-----'}",
        "-----BEGIN PRIVATE KEY-----\nMARK\n-----END PRIVATE KEY-----"
      })
  void secretIsRemovedHoweverItIsPrinted(String printed) {
    Scrubber scrubber = new Scrubber();
    scrubber.folder(Path.of("/opt/MARK"), "/home/user");

    Transcript clean = scrubber.turn(printing(printed + "\nafter"));

    assertThat(clean.text(Transcript.Channel.OUT)).doesNotContain("MARK").endsWith("\nafter\n");
  }

  @Test
  void earlierProcessOfAConversationLosesASplitSecretToo() {
    Transcript earlier = printing("{'text_delta':'It is s'}\n{'text_delta':'k-MARK12345678'}");

    assertThat(new Scrubber().probe(earlier).text(Transcript.Channel.OUT))
        .contains("It is REDACTED")
        .doesNotContain("MARK");
  }

  @Test
  void modelsOwnFieldIsNotTakenForASystemPrompt() {
    Transcript turn =
        printing(
            "{'instructions':'You are','structured_output':{'steps':[{'instructions':'Boil'}]},"
                + "'input':{'instructions':'Stir','password':'a'}}");

    assertThat(new Scrubber().turn(turn).text(Transcript.Channel.OUT).replace('"', '\''))
        .isEqualTo(
            "{'structured_output':{'steps':[{'instructions':'Boil'}]},"
                + "'input':{'instructions':'Stir','password':'REDACTED'}}\n");
  }

  @Test
  void workspaceIsRestoredOnEveryLineOfAText() throws IOException {
    String text = "/workspace/a\\n/workspace/b\\tfile:///workspace/c /own/workspace";
    String here = directory.toRealPath().toString().replace(File.separatorChar, '/');
    try (FakeAgent fake =
        FakeAgent.replaying(Fixture.parse(AcmeEngine.ANSWER.replace("Grüße", text)))) {
      assertThat(agent(fake).build().run("Hi").text())
          .isEqualTo(here + "/a\n" + here + "/b\tfile://" + here + "/c /own/workspace");
    }
  }

  private static Transcript printing(String lines) {
    return new Transcript(
        List.of(),
        lines
            .replace('\'', '"')
            .lines()
            .map(line -> new Transcript.Entry(0, Transcript.Channel.OUT, line + "\n"))
            .toList(),
        0);
  }

  private Agent.Builder agent(FakeAgent fake) {
    return Agent.builder(ACME).executable(fake.executable()).directory(directory);
  }
}
