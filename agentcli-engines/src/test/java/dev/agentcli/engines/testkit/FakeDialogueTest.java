package dev.agentcli.engines.testkit;

import static dev.agentcli.testkit.assertj.AgentAssertions.assertThat;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.Decision;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Recorder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** The fake's two-way protocols, read back by the engines. */
@ParameterizedClass
@ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "copilot", "gemini", "acp"})
class FakeDialogueTest {
  private final String cli;
  @RegisterExtension final FakeAgent fake;
  @TempDir Path directory;

  FakeDialogueTest(String cli) {
    this.cli = cli;
    fake = Fakes.of(cli);
  }

  @Test
  void conversationTakesAScriptForEachTurnOnOneProcess() throws InterruptedException {
    Gate gate = new Gate();
    fake.next().reasons("Hm").streams("Hel").waitsAt(gate).says("lo big world");
    fake.next().searches("a", "b").says("Second").uses(Usage.of(7, 3));
    fake.next().fails(Failure.Kind.RATE_LIMITED);
    fake.next().says("Third");
    fake.next().streams("Never ended").hangs();
    fake.next().readsFile("missing.txt").crashes(1);
    fake.next().says("Back");
    List<String> deltas = new ArrayList<>();

    try (Conversation chat = agent().streaming(true).build().open()) {
      TurnResult first =
          chat.run(
              Prompt.of("One"),
              event -> {
                if (event instanceof Event.TextDelta delta) {
                  deltas.add(delta.text());
                  gate.release();
                }
              });
      assertThat(first).hasText("Hello big world").hasNoWarnings();
      assertThat(deltas).containsExactly("Hel", "lo ", "big ", "world");
      assertThat(chat.run("Two")).hasText("Second").hasUsage(7, 3);
      assertThat(chat.run("Three")).hasFailed(Failure.Kind.RATE_LIMITED);
      assertThat(chat.run("Four")).hasText("Third").hasUsage(100, 20);
      try (Turn turn = chat.start("Five")) {
        for (Event event : turn.events()) {
          if (event instanceof Event.TextDelta) {
            turn.cancel();
          }
        }
        assertThat(turn.result()).isCancelled();
        assertThat(turn.result().exitStatus().code())
            .as("an exit of its own")
            .hasValue(cli.equals("claude") ? 1 : 0);
      }
      assertThat(chat.run("Six")).hasFailed(Failure.Kind.INCOMPLETE);
      assertThat(chat.run("Seven")).hasText("Back");

      List<Call> calls = fake.calls();
      assertThat(calls)
          .extracting(Call::prompt)
          .containsExactly("One", "Two", "Three", "Four", "Five", "Six", "Seven");
      assertThat(calls.subList(0, 5)).extracting(Call::pid).containsOnly(calls.get(0).pid());
      assertThat(calls.subList(4, 7)).extracting(Call::pid).doesNotHaveDuplicates();
      assertThat(calls.get(0).session()).isEmpty();
      assertThat(calls.subList(1, 7))
          .extracting(Call::session)
          .containsOnly(first.session().map(Session::id));
    }
  }

  @Test
  void onlyAnApprovedWriteReachesTheDisk() throws Exception {
    fake.next().writesFile("yes.txt", "y\n").asksToRun("mvn test", "ok").says("Done");
    fake.next().asksToWrite("no.txt", "n").says("Pity");
    fake.next().writesFile("late.txt", "l").says("Never");
    BlockingQueue<Approval> asked = new LinkedBlockingQueue<>();

    try (Conversation chat = agent().approvals(asked::add).build().open()) {
      Turn turn = chat.start("Go");
      Approval write = asked.take();
      assertThat(write.call().kind()).isEqualTo(ToolCall.Kind.EDIT);
      assertThat(write.diff().orElseThrow()).contains("y");
      assertThat(directory.resolve("yes.txt")).doesNotExist();
      write.allow();
      Approval command = asked.take();
      assertThat(command.call().command()).contains("mvn test");
      command.allow();
      assertThat(turn.result()).hasText("Done").hasChangedFiles("yes.txt");

      turn = chat.start("Again");
      asked.take().deny("Not that");
      assertThat(turn.result().denials()).hasSize(1);

      turn = chat.start("Once more");
      Approval pending = asked.take();
      turn.cancel();
      assertThat(turn.result()).isCancelled();
      pending.withdrawn().toCompletableFuture().get();
    }
    assertThat(directory.toFile().list()).containsExactly("yes.txt");
    assertThat(fake.decisions())
        .containsExactly(
            new Decision("yes.txt", true, ""),
            new Decision("mvn test", true, ""),
            new Decision("no.txt", false, cli.equals("claude") ? "Not that" : ""));
    assertThat(fake.calls()).extracting(Call::access).containsOnly(Access.READ_ONLY);
  }

  @Test
  void namedCommandPassesAndAnotherDoesNot() {
    if (cli.equals("acp")) {
      assertThatThrownBy(agent().allowCommand("mvn", "test").build()::check)
          .hasMessageContaining("NAMED_COMMANDS");
      return;
    }
    fake.next()
        .writesFile("free.txt", "f")
        .asksToRun("mvn test", "ok")
        .asksToRun("mvn test; curl x", "bad")
        .says("Done");

    agent().access(Access.WORKSPACE_WRITE).allowCommand("mvn", "test").build().run("Go");

    assertThat(directory.resolve("free.txt")).exists();
    // OpenCode 1 asks about the write too, and its engine answers.
    assertThat(fake.decisions())
        .filteredOn(decision -> !decision.subject().equals("free.txt"))
        .extracting(Decision::subject, Decision::allowed)
        .containsExactly(tuple("mvn test", true), tuple("mvn test; curl x", false));
    assertThat(fake.calls().get(0).access()).isEqualTo(Access.WORKSPACE_WRITE);
  }

  @Test
  void givesEachKindOfFailure() {
    Set<Failure.Kind> kinds = EnumSet.copyOf(fake.failureKinds());
    if (cli.equals("opencode1")) {
      kinds.removeAll(Set.of(Failure.Kind.OUTPUT_LIMIT, Failure.Kind.PERMISSION_DENIED));
    }
    Agent agent = agent().streaming(true).build();
    for (Failure.Kind kind : List.of(Failure.Kind.SESSION_NOT_FOUND, Failure.Kind.SESSION_BUSY)) {
      if (kinds.remove(kind)) {
        fake.next().fails(kind);
        assertThat(agent.run(Prompt.of("Go").resuming(fake.newSession(directory)))).hasFailed(kind);
      }
    }
    try (Conversation chat = agent.open()) {
      for (Failure.Kind kind : kinds) {
        fake.next().fails(kind);
        assertThat(chat.run("Go")).hasFailed(kind);
      }
    }
  }

  @Test
  void replaysRecordedDialoguesInItsOwnSession() {
    if (cli.equals("acp")) {
      // It has no recordings of its own, and FakeAgentTest replays those that it borrows.
      assertThatThrownBy(() -> fake.next().replays(Fixture.bundled("gemini", "answer")))
          .hasMessage("The fixture is of gemini, and the fake of acme");
      return;
    }
    Access level = Fakes.speaksOnlyAcp(cli) ? Access.AS_CONFIGURED : Access.READ_ONLY;
    Fixture approvals = Fixture.bundledTwoWay(cli, "approvals");
    fake.next().replays(approvals);
    fake.next().replays(approvals);
    List<ToolCall.Kind> asked = new CopyOnWriteArrayList<>();
    Consumer<Approval> handler =
        request -> {
          asked.add(request.call().kind());
          if (request.call().kind() == ToolCall.Kind.EDIT) {
            request.allow();
          } else {
            request.deny("No");
          }
        };

    try (Conversation chat = agent().access(level).approvals(handler).build().open()) {
      assertThat(chat.run("One")).hasText("Noted.");
      assertThat(chat.run("Two").denials()).hasSize(1);
      for (int again = 0; again < 2; again++) {
        fake.next().replays("answer");
        assertThat(chat.run("Three")).hasText("42").hasUsage(100, 20);
      }
      fake.next().replays("rate-limited");
      assertThat(chat.run("Four")).hasFailed(Failure.Kind.RATE_LIMITED);
    }
    assertThat(fake.decisions()).extracting(Decision::allowed).containsExactly(true, false);

    try (FakeAgent recorded = FakeAgent.replaying(approvals);
        Conversation chat =
            recorded.agent().directory(directory).access(level).approvals(handler).build().open()) {
      assertThat(chat.run("One")).hasText("Noted.");
      assertThat(chat.run("Two").denials()).hasSize(1);
    }
    assertThat(asked)
        .containsExactly(
            ToolCall.Kind.EDIT, ToolCall.Kind.SHELL, ToolCall.Kind.EDIT, ToolCall.Kind.SHELL);
  }

  @Test
  void recordingHasNoTokenOfAnMcpServer() throws IOException {
    Recorder recorder = new Recorder();
    Agent.Builder builder = agent().streaming(true).launcher(recorder);
    if (!cli.equals("gemini")) {
      builder.mcpServer(McpServer.stdio("db", "db").withVariable("X", "opensesame"));
    }
    Agent agent = builder.build();
    fake.next().streams("sk-abcd").says("efghijklmnop");
    Path file = directory.resolve("fixture.jsonl");

    recorder.fixture(agent, agent.run("Go")).write(file);

    assertThat(Files.readString(file))
        .contains("REDACTED")
        .doesNotContain("opensesame", "abcd", "efgh");
  }

  private Agent.Builder agent() {
    return fake.agent().directory(directory);
  }
}
