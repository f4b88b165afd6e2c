package dev.agentcli.engines.testkit;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Event.ToolFinished.Status;
import dev.agentcli.HostTool;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Decision;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Recorder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Each fake calls the host's tools, hook and shell, on its CLI's own wire. */
@ParameterizedClass
@ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "copilot", "gemini", "acp"})
class FakeHostTest {
  record Lookup(String id) {}

  private final FakeAgent fake;
  private final List<Event> events = new CopyOnWriteArrayList<>();
  private final List<String> lookedUp = new CopyOnWriteArrayList<>();
  private final HostTool find = HostTool.of("find", "Finds a ticket", Lookup.class, this::find);

  @TempDir Path directory;

  FakeHostTest(String cli) {
    fake = Fakes.of(cli);
  }

  @AfterEach
  void close() {
    fake.close();
  }

  private String find(Lookup input) throws IOException {
    lookedUp.add(input.id());
    if (input.id().equals("gone")) {
      throw new IOException("The tracker is down");
    }
    return "Größe of " + input.id();
  }

  @Test
  void aHostToolIsCalledOnEachTurnAndItsErrorsGoToTheModel() {
    fake.next().callsHostTool("find", object("id", "T-1")).says("Found");
    fake.next()
        .callsHostTool("find", object("id", "gone"))
        .callsHostTool("find", object("id", 7))
        .says("Not found");

    try (Conversation chat = agent().tool(find).build().open()) {
      assertThat(chat.run(Prompt.of("One"), events::add).text()).isEqualTo("Found");
      assertThat(chat.run(Prompt.of("Two"), events::add).text()).isEqualTo("Not found");
    }

    assertThat(lookedUp).containsExactly("T-1", "gone");
    assertThat(all(Event.ToolStarted.class))
        .map(Event.ToolStarted::name)
        .containsExactly("find", "find", "find");
    List<Event.ToolFinished> ends = all(Event.ToolFinished.class).toList();
    assertThat(ends)
        .map(Event.ToolFinished::status)
        .containsExactly(Status.SUCCEEDED, Status.FAILED, Status.FAILED);
    assertThat(ends.get(0).output()).isEqualTo("Größe of T-1");
    assertThat(ends.get(1).output()).contains("The tracker is down");
    assertThat(fake.calls().get(0).mcpServers()).isEmpty();
  }

  @Test
  void aCancelInterruptsAHostTool() throws InterruptedException {
    CountDownLatch running = new CountDownLatch(1);
    CountDownLatch interrupted = new CountDownLatch(1);
    HostTool slow =
        HostTool.of(
            "find",
            "Never ends",
            Lookup.class,
            input -> {
              try {
                running.countDown();
                new CountDownLatch(1).await();
                return "never";
              } finally {
                interrupted.countDown();
              }
            });
    fake.next().callsHostTool("find", object("id", "T-1")).says("Found");

    try (Turn turn = agent().tool(slow).build().start("Go")) {
      running.await();
      turn.cancel();
      interrupted.await();
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    }
  }

  @Test
  void theHookStopsAWriteAndChangesAnInput() {
    if (fake.engine().matches("gemini|acme")) {
      assertThatThrownBy(agent().beforeTool(call -> ToolDecision.proceed()).build()::check)
          .isInstanceOf(RequestRefusedException.class);
      return;
    }
    fake.next()
        .writesFile("denied.txt", "text")
        .writesFile("allowed.txt", "text")
        .callsHostTool("find", object("id", "T-1"))
        .says("Done");

    TurnResult result =
        agent()
            .access(Access.WORKSPACE_WRITE)
            .tool(find)
            .beforeTool(
                call -> {
                  if (call.name().equals("find")) {
                    return ToolDecision.proceed(object("id", "T-2"));
                  }
                  return call.paths().toString().contains("denied.txt")
                      ? ToolDecision.deny("Not that one")
                      : ToolDecision.proceed();
                })
            .build()
            .run(Prompt.of("Go"), events::add);

    assertThat(result.text()).isEqualTo("Done");
    assertThat(result.denials()).hasSize(1);
    assertThat(directory.resolve("denied.txt")).doesNotExist();
    assertThat(directory.resolve("allowed.txt")).hasContent("text");
    assertThat(lookedUp).containsExactly("T-2");
    assertThat(
            all(Event.ToolDecided.class).filter(e -> e.decider() == Event.ToolDecided.Decider.HOOK))
        .map(decided -> decided.decision().reason())
        .containsExactly("Not that one", "", "");
  }

  @Test
  void aCommandThatIsAllowedIsReportedAndNeverRun() {
    fake.next().asksToRun("touch ran", "Scripted\n").asksToRun("touch denied", "").says("Done");

    TurnResult result = approving(agent()).build().run(Prompt.of("Go"), events::add);

    assertThat(result.text()).isEqualTo("Done");
    assertThat(directory).isEmptyDirectory();
    assertThat(all(Event.ToolStarted.class).findFirst().orElseThrow().kind())
        .isEqualTo(ToolCall.Kind.SHELL);
    assertThat(all(Event.ToolFinished.class).findFirst().orElseThrow().output())
        .isEqualTo("Scripted\n");
    assertThat(fake.decisions())
        .extracting(Decision::subject, Decision::allowed)
        .containsExactly(tuple("touch ran", true), tuple("touch denied", false));
  }

  @Test
  void aReplayRunsNeitherToolsNorCommands() {
    fake.next()
        .callsHostTool("find", object("id", "T-1"))
        .asksToRun("touch ran", "Scripted\n")
        .says("Done");
    Recorder recorder = new Recorder();
    Agent recorded = approving(agent().tool(find)).launcher(recorder).build();
    TurnResult result = recorded.run("Go");
    Fixture fixture = recorder.fixture(recorded, result);
    fake.next().replays(fixture);

    try (FakeAgent replaying = FakeAgent.replaying(fixture)) {
      for (FakeAgent each : List.of(fake, replaying)) {
        events.clear();
        Agent.Builder builder =
            fake.agent().executable(each.executable()).environment(each.environment());
        Agent agent = approving(builder.directory(directory).tool(find)).build();

        assertThat(agent.run(Prompt.of("Go"), events::add).text()).isEqualTo("Done");
        assertThat(all(Event.ToolFinished.class).toList())
            .satisfiesExactly(
                tool -> assertThat(tool.output()).isEqualTo("Größe of T-1"),
                command -> assertThat(command.output()).startsWith("Scripted"));
      }
    }
    assertThat(lookedUp).containsExactly("T-1");
    assertThat(directory).isEmptyDirectory();
  }

  private static Agent.Builder approving(Agent.Builder builder) {
    return builder.approvals(
        request -> {
          if (request.call().command().orElseThrow().equals("touch ran")) {
            request.allow();
          } else {
            request.deny("No");
          }
        });
  }

  private Agent.Builder agent() {
    return fake.agent().directory(directory);
  }

  private <E extends Event> Stream<E> all(Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }
}
