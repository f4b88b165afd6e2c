package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Failure;
import dev.agentcli.McpServer;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a recording of a built-in engine holds, and how it replays. */
class RecorderTest {
  @TempDir Path directory;

  @Test
  void copilotsNoticeIsNotJoinedToAScrubbedMessage() {
    Recorder recorder = new Recorder().redact("opensesame");
    try (FakeAgent fake = FakeAgent.of("copilot")) {
      fake.next().streams("Saw open").says("sesame").fails(Failure.Kind.PROVIDER_ERROR);
      Agent agent = fake.agent().directory(directory).launcher(recorder).build();
      fake.next().replays(recorder.fixture(agent, agent.run("Go")));

      assertThat(fake.agent().directory(directory).build().run("Go").partialText())
          .isEqualTo("Saw REDACTED");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode1", "opencode2"})
  void noValueOfAServerAndNoLineOfACredentialIsRecorded(String cli) throws IOException {
    Path file = directory.resolve("fixture.jsonl");
    try (FakeAgent fake = FakeAgent.of(cli)) {
      fake.next()
          .printsToStderr("no MARK-plain-value")
          .printsToStderr("MARK-second-line")
          .printsToStderr("config={\"a\":\"MARK-\\\"quoted\\\"\"}")
          .streams("Saw MARK-he")
          .says("ader-value and MARK-first-line");
      Recorder recorder = new Recorder();
      Agent agent =
          fake.agent()
              .launcher(recorder)
              .directory(directory)
              .streaming(true)
              .environment("SIGNING_KEY", "MARK-first-line\nMARK-second-line")
              .mcpServer(
                  McpServer.stdio("db", "server")
                      .withVariable("REGION", "MARK-plain-value")
                      .withVariable("LABEL", "MARK-\"quoted\""))
              .mcpServer(
                  new McpServer.Http(
                      "web",
                      URI.create("http://127.0.0.1:1/mcp"),
                      Map.of("X-Tenant", "Bearer MARK-header-value")))
              .build();

      recorder.fixture(agent, agent.run("Go")).write(file);
    }

    assertThat(Files.readString(file))
        .contains("no REDACTED", "Saw REDACTED and REDACTED")
        .doesNotContain("MARK-", "ader-value");
  }

  @ParameterizedTest
  @CsvSource({"codex,exec,app-server", "opencode1,run,acp", "opencode2,run,acp"})
  void theEngineTakesEachFixturesProtocol(String cli, String oneWay, String twoWay) {
    try (FakeAgent fake = FakeAgent.of(cli)) {
      fake.next().replays(Fixture.bundledTwoWay(cli, "answer"));
      fake.next().replays(Fixture.bundled(cli, "answer"));
      Agent agent = fake.agent().directory(directory).build();

      List<TurnResult> results = List.of(agent.run("First"), agent.run("Second"));

      assertThat(results).map(TurnResult::text).containsExactly("42", "42");
      assertThat(results).map(TurnResult::protocol).containsExactly(twoWay, oneWay);
    }
  }
}
