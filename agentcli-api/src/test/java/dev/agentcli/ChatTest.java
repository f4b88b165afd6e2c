package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** What the loop does for a chat front end, on any engine. */
class ChatTest extends TwoWayFixture {
  private final BlockingQueue<Question> asked = new LinkedBlockingQueue<>();

  @Test
  void aSteerSaysWhetherTheModelGotItAndALateOneGoesNowhere() throws Exception {
    try (Conversation chat = agent().build().open()) {
      Puppet cli = cli();
      Turn turn = chat.start("one");
      cli.received.take();
      CompletableFuture<Boolean> taken = turn.steer("Use JUnit 5");
      cli.prints("steered", "id", cli.received.take());
      CompletableFuture<Boolean> open = turn.steer("And AssertJ");
      cli.received.take();
      answer(turn, cli, "first");
      Turn next = chat.start("two");

      assertThat(List.of(taken.get(), open.get(), turn.steer("Too late").get()))
          .containsExactly(true, false, false);
      assertThat(turn.events())
          .filteredOn(Event.UserMessage.class::isInstance)
          .map(event -> event.toJson().string("text"))
          .containsExactly("Use JUnit 5");
      assertThat(answer(next, cli, "second").text()).isEqualTo("second");
      assertThat(cli.received.take()).isEqualTo("two");
      assertThat(cli.received).isEmpty();
    }
  }

  @Test
  void anEngineRefusesWhatItLacks() {
    Agent plain =
        Agent.builder(Puppet.engine().build()).launcher(launcher).directory(directory).build();
    try (Turn turn = plain.start("question");
        Conversation chat = plain.open()) {
      assertThatThrownBy(() -> turn.steer("More")).hasMessageContaining("STEERING");
      assertThatThrownBy(plain::sessions).hasMessageContaining("SESSION_LIST");
      assertThatThrownBy(chat::commands).hasMessageContaining("SLASH_COMMANDS");
      assertThatThrownBy(() -> chat.run(Prompt.command("review", "")))
          .hasMessageContaining("SLASH_COMMANDS");
      assertThatThrownBy(() -> chat.effort("high")).hasMessageContaining("EFFORT");
      assertThatThrownBy(plain.toBuilder().questions(Question::decline).build()::check)
          .hasMessageContaining("QUESTIONS");
    }
  }

  @Test
  void theFieldsOfAFormAreAskedInTurnAndAWrongAnswerLeavesOneOpen() throws Exception {
    try (Turn turn = agent().questions(asked::add).build().start("question")) {
      Puppet cli = cli().prints("question");
      cli.received.take();
      Question colour = asked.take();
      assertThatThrownBy(() -> colour.answer("Blue")).hasMessageContaining("[Red]");
      assertThatThrownBy(() -> colour.answer()).isInstanceOf(IllegalArgumentException.class);
      colour.answer("Red");
      asked.take().answer("It is warm");
      assertThat(cli.received.take()).isEqualTo("Optional[[[Red], [It is warm]]]");

      cli.prints("question");
      Question open = asked.take();
      turn.cancel();
      open.withdrawn().toCompletableFuture().get();
      assertThat(cli.received.take()).isEqualTo("Optional.empty");
    }
  }

  @Test
  void withNoHandlerAQuestionIsDeclined() throws Exception {
    try (Turn turn = agent().build().start("question")) {
      Puppet cli = cli().prints("question");
      cli.received.take();
      assertThat(cli.received.take()).isEqualTo("Optional.empty");
    }
  }

  @Test
  void aPlanningTurnCanChangeNothingAndTheNextHasTheLevelBack() throws Exception {
    Agent agent =
        agent()
            .access(Access.WORKSPACE_WRITE)
            .allowCommand("make")
            .approvals(Approval::allow)
            .build();
    try (Conversation chat = agent.open()) {
      cli();
      Turn plan = chat.start(Prompt.of("Split it").planning());
      Request planned = engine.planned.get(1);
      assertThat(planned.needs())
          .containsExactlyInAnyOrder(Capability.READ_ONLY, Capability.RESUME);
      assertThat(planned.prompt()).startsWith("Split it").contains("plan");
      answer(plan, cli(), "The plan");

      answer(chat.start("Do it"), cli(), "Done");
      assertThat(engine.planned.get(2).access()).isEqualTo(Access.WORKSPACE_WRITE);
      assertThat(engine.planned.get(2).session().map(Session::id)).hasValue("s1");
    }
  }

  @Test
  void aChangeThatTheProcessCannotTakeResumesInAnother() throws Exception {
    try (Conversation chat = agent().approvals(Approval::allow).build().open()) {
      Puppet cli = cli();
      chat.model("opus");
      assertThat(answer(chat.start("one"), cli, "1").model()).hasValue("opus");
      assertThat(launcher.launched).isEmpty();

      chat.access(Access.FULL);
      answer(chat.start("two"), cli(), "2");
      assertThat(engine.planned.get(1).needs())
          .containsExactlyInAnyOrder(Capability.FULL, Capability.MODEL, Capability.RESUME);
    }
    try (Conversation chat = agent().untrusted(true).build().open()) {
      assertThatThrownBy(() -> chat.access(Access.FULL)).hasMessageContaining("untrusted");
    }
  }

  @Test
  void chatsShareADirectoryUnlessATurnOrWhatItLeftCanWrite() throws Exception {
    Agent agent = agent().access(Access.FULL).build();
    try (Conversation first = agent.open();
        Conversation second = agent.open()) {
      Puppet one = cli();
      Puppet two = cli();
      Turn running = first.start("one");
      assertThatThrownBy(() -> second.start("two")).isInstanceOf(BusyException.class);
      answer(running, one.prints("tool", "id", "t"), "ran a command");
      Turn other = second.start("two");
      two.prints("done");
      other.result();

      running = first.start("serve");
      one.living = Set.of(42L, 77L);
      answer(running, one.prints("tool", "id", "t"), "left a server");
      answer(first.start("more"), one, "its own chat goes on");
      assertThatThrownBy(() -> second.start("two"))
          .isInstanceOf(BusyException.class)
          .hasMessageContaining("77");
      one.living = Set.of(42L);
      second.start("two").close();
    }
    assertThat(Hold.all()).isEmpty();
  }

  @Test
  void queriesAreNoTurnsForObserversAndBeginNoSession() throws Exception {
    List<Turn> observed = new ArrayList<>();
    Agent agent =
        agent()
            .observer(
                (started, turn) -> {
                  observed.add(turn);
                  return result -> {};
                })
            .build();
    Session session = Session.of("acme", "s1");
    try (Conversation chat = agent.open(session)) {
      cli();
      assertThat(agent.sessions()).map(SessionInfo::title).containsExactly("Second", "First");
      assertThat(agent.history(session))
          .map(event -> event.toJson().string("type"))
          .containsExactly("user_message", "tool_started", "tool_finished");
      assertThatThrownBy(() -> agent.delete(session)).isInstanceOf(BusyException.class);
      assertThat(chat.commands()).map(SlashCommand::name).containsExactly("review");
    }
    assertThat(observed).isEmpty();
  }

  @Test
  void gaugesAreEventsWhenTheyChangeAndTheResultHasTheLast() throws Exception {
    Turn turn = agent().build().start("question");
    cli()
        .prints("gauges", "tokens", 10, "text", "day")
        .prints("gauges", "tokens", 10, "text", "day")
        .prints("gauges", "tokens", 25, "text", "week")
        .prints("gauges", "tokens", 0, "text", "week")
        .prints("done");

    assertThat(turn.events()).hasSize(4);
    assertThat(turn.result().context().orElseThrow().used()).hasValue(0.25);
    assertThat(turn.result().toJson().list("quota"))
        .map(window -> window.string("name"))
        .containsExactly("day", "week");
  }

  @Test
  void aTypedTurnTakesAListener() throws Exception {
    List<Event> events = new ArrayList<>();
    TypedTurn<String[]> turn =
        agent().build().start(Prompt.of("question"), String[].class, events::add);
    answer(turn, cli(), "{\"value\": [\"a\"]}");

    assertThat(turn.result().value()).containsExactly("a");
    assertThat(events).hasSize(2);
  }
}
