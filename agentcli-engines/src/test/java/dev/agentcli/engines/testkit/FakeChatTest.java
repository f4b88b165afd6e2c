package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.ContextUse;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Prompt;
import dev.agentcli.Quota;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Gate;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Each fake plays the parts of a chat, on its CLI's own wire. */
@ParameterizedClass
@ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "copilot", "gemini", "acp"})
class FakeChatTest {
  private final String cli;
  private final FakeAgent fake;
  private final List<Event> events = new ArrayList<>();

  @TempDir Path directory;

  FakeChatTest(String cli) {
    this.cli = cli;
    fake = Fakes.of(cli);
  }

  @AfterEach
  void close() {
    fake.close();
  }

  @Test
  void aSteeringMessageIsTakenBeforeTheNextStepAndALateOneBecomesNoTurn() throws Exception {
    if (Fakes.speaksOnlyAcp(cli)) {
      assertThat(offers(Capability.STEERING)).isFalse();
      return;
    }
    Gate gate = new Gate();
    fake.next().says("Working").awaitsSteering().says("Steered");
    fake.next().says("Nearly done").waitsAt(gate);
    fake.next().says("Third");

    try (Conversation chat = agent().build().open()) {
      Turn first = chat.start("One");
      assertThat(first.steer("Use JUnit 5").get()).isTrue();
      assertThat(first.result().text()).isEqualTo("Steered");

      Turn second = chat.start("Two");
      gate.awaitArrival();
      CompletableFuture<Boolean> late = second.steer("Too late");
      gate.release();
      assertThat(late.get()).isFalse();
      assertThat(second.result().text()).isEqualTo("Nearly done");

      assertThat(chat.run("Three").text()).isEqualTo("Third");
    }
    assertThat(fake.steering()).containsExactly("Use JUnit 5");
    assertThat(fake.calls()).map(Call::prompt).containsExactly("One", "Two", "Three");
  }

  @Test
  void questionsReachAHandlerAndWithoutOneAreNotAsked() {
    fake.otherwise().asks("Which?", "Red", "Blue").asks("Why?").says("Done");
    assertThat(agent().build().run("Go").text()).isEqualTo("Done");
    if (!offers(Capability.QUESTIONS)) {
      assertThat(fake.answers()).isEmpty();
      return;
    }
    Agent asked =
        agent()
            .questions(
                question -> {
                  if (question.text().equals("Which?")) {
                    question.answer(question.choices().get(1).label());
                  } else {
                    question.decline();
                  }
                })
            .build();

    assertThat(asked.run("Go").text()).isEqualTo("Done");

    assertThat(fake.answers()).containsExactly("Blue", "");
  }

  @Test
  void gaugesCompactionsCommandsAndAnotherModel() {
    Quota window =
        new Quota(
            "five_hour",
            0.25,
            Optional.of(Duration.ofHours(5)),
            Optional.of(Instant.ofEpochSecond(1_900_000_000)));
    fake.addCommand(new SlashCommand("review", "Reviews a folder", ""));
    fake.next()
        .compacts()
        .reportsQuota(window)
        .uses(Usage.of(400, 100))
        .hasContextLimit(1000)
        .says("Full");
    fake.next().says("Reviewed");
    // A confined turn gets none of an unknown agent's commands.
    Agent agent =
        agent().access(cli.equals("acp") ? Access.AS_CONFIGURED : Access.READ_ONLY).build();

    try (Conversation chat = agent.open()) {
      TurnResult result = chat.run(Prompt.of("Go"), events::add);
      assertThat(result.context()).hasValue(new ContextUse(500, OptionalLong.of(1000)));
      assertThat(result.quota())
          .usingRecursiveFieldByFieldElementComparatorIgnoringFields("name")
          .isEqualTo(
              agent.status().capabilities().contains(Capability.QUOTA_GAUGE)
                  ? List.of(window)
                  : List.of());
      assertThat(events).filteredOn(Event.Compacted.class::isInstance).hasSize(1);

      Prompt review = Prompt.of("review src");
      if (!agent.engine().equals("gemini")) {
        assertThat(chat.compact().isCompleted()).isTrue();
        assertThat(chat.commands()).map(SlashCommand::name).containsExactly("review");
        review = Prompt.command("review", "src");
      }
      chat.model("other/model");
      assertThat(chat.run(review).text()).isEqualTo("Reviewed");
    }
    assertThat(fake.calls()).hasSize(2);
    assertThat(fake.calls().get(1).prompt()).endsWith("review src");
    assertThat(fake.calls().get(1).model()).hasValue("other/model");
    assertThat(fake.calls().get(1).pid()).isEqualTo(fake.calls().get(0).pid());
  }

  @Test
  void pastSessionsAreListedReadForkedAndDeleted() {
    Stream.of("A", "B", "C").forEach(answer -> fake.next().says(answer));
    Agent agent = agent().build();
    Session session = agent.run("One").session().orElseThrow();
    agent.run(Prompt.of("Two").resuming(session));

    assertThat(agent.sessions()).map(SessionInfo::title).containsExactly("One");
    List<Event> history = agent.history(session);
    assertThat(texts(history)).containsExactly("One", "A", "Two", "B");

    if (Fakes.speaksOnlyAcp(cli)) {
      // They cannot fork at a message, and Copilot cannot delete.
      if (offers(Capability.SESSION_DELETE)) {
        agent.delete(session);
        assertThat(agent.sessions()).isEmpty();
        assertThat(agent.run(Prompt.of("Four").resuming(session)).failure().map(Failure::kind))
            .hasValue(Failure.Kind.SESSION_NOT_FOUND);
      }
      return;
    }
    String second =
        history.stream()
            .flatMap(
                e -> e instanceof Event.UserMessage user ? Stream.of(user.id()) : Stream.empty())
            .toList()
            .get(1);
    Prompt third = Prompt.of("Three");
    Session fork = agent.run(third.forking(session, second)).session().orElseThrow();
    assertThat(String.join(" ", texts(agent.history(fork)))).isEqualTo("One A Three C");

    if (agent.engine().equals("opencode")) {
      assertThat(agent.run(third.forking(session, "absent")).failure().map(Failure::kind))
          .hasValue(Failure.Kind.INVALID_REQUEST);
    }

    agent.delete(session);
    assertThat(agent.sessions()).map(info -> info.session().id()).containsExactly(fork.id());
    assertThat(agent.run(Prompt.of("Four").resuming(session)).failure().map(Failure::kind))
        .hasValue(Failure.Kind.SESSION_NOT_FOUND);
  }

  private static List<String> texts(List<Event> history) {
    List<String> texts = new ArrayList<>();
    for (Event event : history) {
      if (event instanceof Event.UserMessage user) {
        texts.add(user.text());
      } else if (event instanceof Event.Message message) {
        texts.add(message.text());
      }
    }
    return texts;
  }

  private boolean offers(Capability capability) {
    return agent().build().status().capabilities().contains(capability);
  }

  private Agent.Builder agent() {
    return fake.agent().directory(directory).timeout(Duration.ofSeconds(40));
  }
}
