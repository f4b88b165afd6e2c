package dev.agentcli.engines.testkit;

import static dev.agentcli.testkit.assertj.AgentAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.claude.ClaudeEngine;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Gate;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is the same for every CLI: the fake's process, its faults and its strictness. */
class FakeProcessTest {
  @RegisterExtension static FakeAgent fake = FakeAgent.of("codex");

  @TempDir Path directory;

  @Test
  void hangEndsByCancellation() throws InterruptedException {
    fake.next().hangs();
    try (Turn turn = agent().start("Go")) {
      assertThat(turn.events().iterator().next()).isInstanceOf(Event.SessionStarted.class);
      turn.cancel();
      assertThat(turn.result()).isCancelled().hasSession().leftNoProcess();
    }
  }

  @Test
  void lingeringAfterTheEndKeepsTheVerdict() {
    fake.next().says("Done").lingers();

    TurnResult result = agent().run("Go");

    assertThat(result).hasText("Done");
    assertThat(result.exitStatus().isSuccess()).isFalse();
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void sigtermIsIgnored() throws Exception {
    Gate gate = new Gate();
    fake.next().ignoresSigterm().waitsAt(gate).says("Alive");
    Process process = startBare();
    gate.awaitArrival();

    process.toHandle().destroy();
    // Time enough for a process that does not ignore it to end.
    assertThat(process.waitFor(1, TimeUnit.SECONDS)).isFalse();
    gate.release();

    assertThat(process.getInputStream()).asString(UTF_8).contains("Alive");
    assertThat(process.waitFor()).isZero();
  }

  @Test
  void daemonOutlivesTheCliAndIsReportedAndEnded() throws Exception {
    fake.next().leavesDaemon().says("Bye");

    assertThat(startBare().waitFor()).isZero();

    assertThatThrownBy(fake::verify).hasMessageContaining("a daemon that outlived its turn");
  }

  @Test
  void unscriptedCallFailsTheTurnAndTheTest() {
    assertThat(agent().run("Go").failure().orElseThrow().stderr()).contains("fake.next()");
    assertThatThrownBy(fake::verify).hasMessageContaining("No script was queued for call 0");
  }

  @Test
  void impossibleScriptIsRefusedWhereItIsWritten() {
    assertThatThrownBy(() -> fake.next().fails(Failure.Kind.LIMIT_REACHED))
        .hasMessageContaining("codex has no way");
    assertThatThrownBy(() -> fake.next().hangs().says("x")).hasMessageContaining("ends at hangs()");
    assertThatThrownBy(() -> fake.next().says("x").fails(Failure.Kind.SESSION_BUSY))
        .hasMessageContaining("script it first");
    assertThatThrownBy(() -> fake.next().replays(Fixture.bundled("claude", "demo")))
        .hasMessageContaining("is of claude");
    assertThatThrownBy(() -> FakeAgent.of("acme")).hasMessageContaining("FakeAgent.replaying");
    assertThatThrownBy(() -> FakeAgent.of(new ClaudeEngine()))
        .hasMessageContaining("'claude' is no AcpEngine");
  }

  @Test
  void copilotRecordedWithNoServerIsReplayedWhereThereIsOne() throws Exception {
    Path file = directory.resolve("fixture");
    Fixture.bundled("copilot", "demo").write(file);
    String text = Files.readString(file).replaceAll("\\{\"probe\":\\[\"mcp\".*\\R.*\\R.*\\R", "");
    Files.writeString(directory.resolve(".mcp.json"), "{}");

    try (FakeAgent recorded = FakeAgent.replaying(Fixture.parse(text))) {
      assertThat(recorded.agent().directory(directory).build().run("Go"))
          .text()
          .contains("Calculator");
    }
  }

  @Test
  void fixtureOfAProtocolThatCannotServeTheAgentFailsTheTest() {
    fake.next().replays(Fixture.bundled("codex", "answer"));

    assertThat(agent().toBuilder().streaming(true).build().run("Go"))
        .hasFailed(Failure.Kind.INCOMPLETE);
    assertThatThrownBy(fake::verify).hasMessageContaining("the fixture is of the other");
  }

  @Test
  void concurrentTurnsEachTakeOneScript() {
    Agent agent = agent();
    List<String> answers = List.of("a", "b", "c", "d");
    answers.forEach(answer -> fake.next().says(answer));

    List<Turn> turns = answers.stream().map(agent::start).toList();

    assertThat(turns)
        .map(turn -> turn.result().text())
        .containsExactlyInAnyOrderElementsOf(answers);
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void textBeyondAsciiArrivesWithNoLocaleAndJvmOptionsDoNoHarm() throws Exception {
    fake.next();
    // The shell makes the bytes, whatever the locale of this JVM.
    ProcessBuilder builder =
        new ProcessBuilder(
            "/bin/sh",
            "-c",
            "echo Go | \"$0\" exec --json -m \"$(printf '\\303\\251')\"",
            fake.executable().toString());
    builder.environment().clear();
    builder.environment().put("JAVA_TOOL_OPTIONS", "-XX:+NoSuchOption");

    assertThat(builder.start().waitFor()).isZero();

    assertThat(fake.calls().get(0).model()).contains("é");
    assertThat(fake.calls().get(0).environment())
        .containsEntry("JAVA_TOOL_OPTIONS", "-XX:+NoSuchOption")
        .doesNotContainKey("LC_ALL");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void worksWithoutJUnitOnTheClassPathAndTheModulePath(boolean modules) throws Exception {
    Path source =
        Files.writeString(
            directory.resolve("Main.java"),
            """
            public class Main {
              public static void main(String[] args) {
                try (var fake = dev.agentcli.testkit.FakeAgent.of("claude")) {
                  fake.next().replays("demo");
                  var agent = fake.agent().directory(java.nio.file.Path.of(args[0])).build();
                  System.out.println(fake.getClass().getSimpleName() + " " + agent.run("Go").outcome());
                }
              }
            }
            """);
    String path =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .filter(
                entry ->
                    Path.of(entry).endsWith("classes")
                        || String.valueOf(Path.of(entry).getFileName())
                            .matches("(agentcli|jackson|slf4j|jna|json-schema).*"))
            .collect(Collectors.joining(File.pathSeparator));
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1"));
    command.addAll(
        modules ? List.of("-p", path, "--add-modules=ALL-MODULE-PATH") : List.of("-cp", path));
    command.addAll(List.of(source.toString(), directory.toString()));

    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();

    assertThat(process.getInputStream()).asString(UTF_8).contains("FakeAgent COMPLETED");
  }

  private Agent agent() {
    return fake.agent().directory(directory).build();
  }

  /** With no launcher to contain it. */
  private static Process startBare() throws IOException {
    Process process = new ProcessBuilder(fake.executable().toString(), "exec", "--json").start();
    try (OutputStream stdin = process.getOutputStream()) {
      stdin.write("Go".getBytes(UTF_8));
    }
    return process;
  }
}
