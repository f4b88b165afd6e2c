package dev.agentcli.engines.testkit;

import static dev.agentcli.testkit.assertj.AgentAssertions.assertThat;
import static dev.agentcli.testkit.assertj.AgentAssertions.assertThatEvents;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Commands;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Gate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Each script, spoken in each CLI's format and read back by its engine. */
@ParameterizedClass
@ValueSource(
    strings = {
      "claude",
      "codex",
      "opencode1",
      "opencode2",
      "antigravity",
      "copilot",
      "gemini",
      "acp"
    })
class FakeAgentTest {
  private final String cli;
  private final List<Event> events = new ArrayList<>();

  @RegisterExtension final FakeAgent fake;
  @TempDir Path temp;
  private Path directory;
  private Agent agent;

  FakeAgentTest(String cli) {
    this.cli = cli;
    fake = Fakes.of(cli);
  }

  @BeforeEach
  void buildAgent() throws IOException {
    directory = Files.createDirectory(temp.resolve("a repo")).toRealPath();
    Files.writeString(directory.resolve("pom.xml"), "<project>old</project>\n");
    agent = fake.agent().directory(directory).build();
  }

  @Test
  void speaksMessagesToolsAndUsage() {
    fake.next()
        .reasons("Hm")
        .says("Looking")
        .readsFile("pom.xml")
        .searches("old", "pom.xml:1")
        .readsFile("missing.txt")
        .runs("mvn 'test'", "1 failure", 3)
        .says("Nearly")
        .says("Grüße \"$1\" 😀")
        .uses(Usage.of(1200, 34));

    TurnResult result = run(agent.toBuilder().access(Access.FULL).build());

    assertThat(result)
        .hasText("Grüße \"$1\" 😀")
        .hasUsage(1200, 34)
        .hasNoWarnings()
        .leftNoProcess();
    assertThatEvents(events).hasMessages("Looking", "Nearly", result.text());
    assertThatEvents(events)
        .ofKind(Event.Reasoning.class)
        .hasSize(cli.equals("antigravity") ? 0 : 1);
    // Gemini does not show what it read or found, and plain ACP has no exit code.
    boolean shows = !cli.equals("gemini");
    assertThatEvents(events)
        .ofKind(Event.ToolFinished.class)
        .satisfiesExactly(
            read -> assertThat(read.output().contains("<project>old")).isEqualTo(shows),
            search -> assertThat(search.output().contains("pom.xml:1")).isEqualTo(shows),
            missing -> assertThat(missing.status()).isEqualTo(Event.ToolFinished.Status.FAILED),
            shell -> assertThat(shell.exitCode().orElse(-1)).isEqualTo(cli.equals("acp") ? -1 : 3));
  }

  @Test
  void editsRealFilesAsFarAsTheAccessLevelAllows() {
    fake.otherwise()
        .writesFile("src/New.java", "new")
        .editsFile("pom.xml", "old", "newer")
        .writesFile("../outside.txt", "x")
        .says("Done");

    assertThat(run(agent)).hasText("Done").hasChangedFiles();
    assertThat(directory.resolve("src")).doesNotExist();

    events.clear();
    assertThat(run(agent.toBuilder().access(Access.WORKSPACE_WRITE).build()))
        .hasChangedFiles("src/New.java", "pom.xml");
    assertThat(directory.resolve("src/New.java")).hasContent("new");
    assertThat(directory.resolve("pom.xml")).hasContent("<project>newer</project>");
    assertThat(temp.resolve("outside.txt")).doesNotExist();

    run(agent.toBuilder().access(Access.AS_CONFIGURED).build());
    run(agent.toBuilder().access(Access.FULL).build());
    // Gemini's file tools stay within its directories at every level.
    assertThat(Files.exists(temp.resolve("outside.txt"))).isEqualTo(!cli.equals("gemini"));
    assertThat(fake.calls()).extracting(Call::access).containsExactly(Access.values());
  }

  @Test
  void givesEveryKindOfFailureThatItClaims() {
    // A CLI with one protocol gives its kinds in FakeDialogueTest.
    if (!Fakes.speaksOnlyAcp(cli)) {
      for (Failure.Kind kind : fake.failureKinds()) {
        fake.next().fails(kind);
        assertThat(run(agent)).hasFailed(kind);
      }
    }
    fake.next().says("Starting").rateLimited(Duration.ofSeconds(7));
    assertThat(run(agent).failure().orElseThrow().retryAfter())
        .isEqualTo(
            cli.matches("claude|opencode2")
                ? Optional.empty()
                : Optional.of(Duration.ofSeconds(7)));
    fake.next().says("Starting").fails(Failure.Kind.INCOMPLETE);
    assertThat(run(agent)).hasFailed(Failure.Kind.INCOMPLETE);
  }

  @Test
  void notesCallsAndKeepsSessions() {
    fake.otherwise().says("Yes");
    String model = Fakes.speaksOnlyAcp(cli) ? "any-model" : agent.models().get(0).id();
    Optional<String> effort = Optional.of("high").filter(level -> !cli.equals("gemini"));
    Agent.Builder builder = agent.toBuilder().model(model).environment("LC_ALL", "POSIX");
    effort.ifPresent(builder::effort);
    Agent tuned = builder.build();

    Session session = tuned.run("First\r\nprompt é").session().orElseThrow();
    TurnResult second = tuned.run(Prompt.of("Second").resuming(session));

    assertThat(second).hasUsage(100, 20);
    assertThat(second.session().orElseThrow().id()).isEqualTo(session.id());
    Call first = fake.calls().get(0);
    assertThat(first.prompt()).isEqualTo("First\r\nprompt é");
    assertThat(first.directory()).isEqualTo(directory);
    assertThat(first.model()).contains(model);
    assertThat(first.effort()).isEqualTo(effort);
    assertThat(first.environment())
        .containsEntry("LC_ALL", "POSIX")
        .containsAllEntriesOf(fake.environment());
    assertThat(fake.calls())
        .extracting(Call::session)
        .containsExactly(Optional.empty(), Optional.of(session.id()));

    if (agent.status().capabilities().contains(Capability.FORK)) {
      assertThat(agent.run(Prompt.of("Third").forking(session)).session().orElseThrow().id())
          .isNotEqualTo(session.id());
      assertThat(fake.calls().get(2).isFork()).isTrue();
    }
    Session bare = Session.of(fake.engine(), fake.newSession(directory).id());
    assertThat(agent.run(Prompt.of("Known").resuming(bare))).hasText("Yes");
    try (FakeAgent other = Fakes.of(cli)) {
      assertThat(agent.run(Prompt.of("Gone").resuming(other.newSession(directory))))
          .hasFailed(Failure.Kind.SESSION_NOT_FOUND);
    }
  }

  @Test
  void aPauseEndsByItselfOrWithTheTurn() {
    fake.next()
        .pauses(Duration.ofMillis(1))
        .readsFile("pom.xml")
        .pauses(Duration.ofDays(1))
        .says("Late");
    try (Turn turn = agent.start("Go")) {
      for (Event event : turn.events()) {
        if (event instanceof Event.ToolFinished) {
          turn.cancel();
        }
      }
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(turn.result().partialText()).doesNotContain("Late");
    }
  }

  @Test
  void gateHoldsTheTurnAndFaultsSpoilIt() throws InterruptedException {
    if (cli.startsWith("opencode")) {
      // With commands it would take acp, whose faults the other fakes have.
      agent = agent.toBuilder().commands(Commands.NONE).build();
    }
    Gate gate = new Gate();
    fake.next()
        .says("Before")
        .searches("a", "b")
        .waitsAt(gate)
        .floodsStderr(300_000)
        .prints("noise")
        .says("After");
    try (Turn turn = agent.start("Go")) {
      gate.awaitArrival();
      for (Event event : turn.events()) {
        if (event instanceof Event.Message) {
          gate.release();
        }
      }
      assertThat(turn.result()).hasText("After");
    }

    fake.next().readsFile("pom.xml").crashes(139);
    assertThat(run(agent)).hasFailed(Failure.Kind.INCOMPLETE);
    fake.next().cutsRecord().says("Never whole");
    assertThat(run(agent).outcome()).isEqualTo(Outcome.FAILED);
    fake.next().printsOversizedRecord(200_000).says("Still here");
    TurnResult oversized = run(agent.toBuilder().maxRecordBytes(100_000).build());
    assertThat(oversized).hasText("Still here");
    assertThat(oversized.warnings()).anyMatch(warning -> warning.contains("over the limit"));
  }

  @Test
  void replaysEachBundledFixtureInItsOwnSession() {
    Map<String, Failure.Kind> failures =
        Map.of(
            "rate-limited", Failure.Kind.RATE_LIMITED,
            "unauthenticated", Failure.Kind.AUTHENTICATION);
    Session session = fake.newSession(directory);
    for (String name : Fixture.BUNDLED) {
      fake.next().replays(name);

      TurnResult result = agent.run(Prompt.of("Go").resuming(session));

      assertThat(result.failure().map(Failure::kind))
          .isEqualTo(Optional.ofNullable(failures.get(name)));
    }
    if (cli.equals("acp")) {
      return;
    }
    assertThat(Fixture.BUNDLED)
        .allMatch(name -> Fixture.bundled(cli, name).isAuthored() == cli.equals("antigravity"));
    try (FakeAgent recorded = FakeAgent.replaying(Fixture.bundled(cli, "demo"))) {
      assertThat(recorded.agent().directory(directory).build().run("Go"))
          .text()
          .contains("Calculator");
    }
  }

  @Test
  void rejectsFlagsThatTheRealCliLacks() throws Exception {
    if (cli.equals("acp")) {
      assertThat(agent.status().version()).contains("1.0.0");
      fake.next().says("Taken");
      assertThat(run(agent.toBuilder().arguments("--no-such-flag").build())).hasText("Taken");
      return;
    }
    String[] words =
        switch (cli) {
          case "codex" -> new String[] {"exec", "--json", "resume", "--sandbox=read-only", "id"};
          case "opencode1" -> new String[] {"run", "--format=json", "--standalone"};
          case "opencode2" -> new String[] {"run", "--format=json", "--dir", "."};
          default -> new String[] {"--output-format=stream-json", "--no-such-flag"};
        };
    try (RunningProcess process =
        ProcessLauncher.local()
            .launch(
                Command.builder(fake.executable())
                    .arguments(words)
                    .inheritEnvironment(false)
                    .build())) {
      assertThat(process.onExit().get().code()).hasValue(cli.matches("codex|antigravity") ? 2 : 1);
    }
    assertThat(fake.calls()).isEmpty();
  }

  private TurnResult run(Agent runner) {
    return runner.run(Prompt.of("Go"), events::add);
  }
}
