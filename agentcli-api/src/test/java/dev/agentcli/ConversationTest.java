package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConversationTest extends TwoWayFixture {
  @Test
  void oneProcessStartsAheadAndServesEveryTurn() throws Exception {
    Conversation chat = agent().build().open();
    Puppet cli = cli().prints("start", "id", "s1");
    for (int i = 1; i <= 3; i++) {
      Turn turn = chat.start("question " + i);
      assertThat(cli.received.take()).isEqualTo("question " + i);
      assertThatThrownBy(() -> chat.start("too early")).isInstanceOf(BusyException.class);
      cli.prints("usage", "tokens", i);
      TurnResult result = answer(turn, cli, "answer " + i);
      assertThat(result.text()).isEqualTo("answer " + i);
      assertThat(result.usage().inputTokens()).hasValue(i);
      assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.DEFERRED);
      turn.close();
    }
    assertThat(chat.session().orElseThrow().usage().inputTokens()).hasValue(6);
    assertThatThrownBy(() -> agent().build().open(chat.session().orElseThrow()))
        .isInstanceOf(BusyException.class);

    cli.cleanup = Cleanup.swept("no proof");
    chat.close();
    assertThat(chat.cleanup()).isEqualTo(cli.cleanup);
    assertThat(launcher.launched).isEmpty();
    assertThat(Hold.all()).isEmpty();
    assertThatThrownBy(() -> chat.start("late")).hasMessageContaining("closed");
  }

  @Test
  void aLateEventIsNeverCreditedToTheNextTurn() throws Exception {
    try (Conversation chat = agent().build().open()) {
      Puppet cli = cli();
      answer(chat.start("one"), cli, "first");
      CountDownLatch read = new CountDownLatch(1);
      cli.prints("text", "text", "late").prints("done").stdout.whenEmpty(read::countDown);
      read.await();

      Turn second = chat.start("two");
      cli.prints("done");

      assertThat(second.result().text()).isEmpty();
      assertThat(second.result().warnings())
          .singleElement()
          .asString()
          .contains("after the previous turn");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"crash", "cancel", "idle", "option"})
  void theNextTurnResumesInANewProcess(String cause) throws Exception {
    try (Conversation chat =
        agent().keepWarm(Duration.ofMillis(cause.equals("idle") ? 1000 : 600_000)).build().open()) {
      Turn one = chat.start("one");
      Puppet warmed = cli();
      // On a stalled machine, the idle limit can pass before the first turn.
      Puppet first = launcher.launched.isEmpty() ? warmed : cli();
      answer(one, first, "first");
      if (cause.equals("crash")) {
        first.isKilled();
      } else if (cause.equals("cancel")) {
        Turn turn = chat.start("never mind");
        turn.cancel();
        assertThat(turn.result().cleanup().isClean()).isTrue();
      } else if (cause.equals("idle")) {
        first.stopped.await();
      }

      Turn next =
          chat.start(
              cause.equals("option")
                  ? Prompt.of("two").withSchema(Json.object())
                  : Prompt.of("two"));
      Puppet second = cli();

      assertThat(first.stopped.getCount()).isZero();
      assertThat(second.command.arguments()).containsExactly("s1");
      assertThat(answer(next, second, "2").text()).isEqualTo("2");
    }
  }

  @Test
  void aPromptThatAProcessTookIsNotSentAgain() throws Exception {
    try (Conversation chat = agent().build().open()) {
      Puppet cli = cli();
      Turn turn = chat.start("one");
      assertThat(cli.received.take()).isEqualTo("one");
      cli.isKilled();

      assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.CLI_ERROR);
      assertThat(launcher.launched).isEmpty();
    }
  }

  @Test
  void aGroupIsNotIdleUntilItsListenersAreDone() throws Exception {
    TurnGroup group = new TurnGroup();
    CompletableFuture<Void> release = new CompletableFuture<>();
    Turn turn = agent().group(group).build().start(Prompt.of("question"), event -> release.join());
    Puppet cli = cli().prints("text", "text", "answer").prints("done");
    cli.stopped.await();

    assertThat(group.awaitIdle(Duration.ofMillis(100))).isFalse();
    release.complete(null);
    assertThat(group.awaitIdle(Duration.ofMinutes(1))).isTrue();
    assertThat(turn.future()).isCompleted();
  }

  @Test
  void interruptingATimedWaitCancelsTheTurn() {
    Turn turn = agent().build().start("question");
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> turn.future().get(1, TimeUnit.MINUTES))
        .isInstanceOf(InterruptedException.class);
    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
  }

  @Test
  void aGroupEndsItsTurnsAndConversationsAndThenRefuses() throws Exception {
    TurnGroup group = new TurnGroup();
    Agent agent = agent().group(group).build();
    Conversation chat = agent.open();
    Puppet idle = cli();
    Turn turn = agent.start("question");
    Puppet busy = cli();
    assertThat(group.runningTurns()).isOne();
    assertThat(group.awaitIdle(Duration.ofMillis(1))).isFalse();

    group.close();

    assertThat(idle.stopped.getCount() + busy.stopped.getCount()).isZero();
    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    assertThat(chat.cleanup().isClean()).isTrue();
    assertThat(group.awaitIdle(Duration.ZERO)).isTrue();
    assertThatThrownBy(() -> agent.start("question")).hasMessageContaining("group is closed");
  }

  @Test
  void anObserverSeesEveryEventThoughNobodyElseReadsAndCannotBreakTheTurn() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    TurnObserver recording =
        (agent, turn) ->
            new TurnObserver.Observation() {
              @Override
              public void event(Event event) {
                seen.add(agent.engine());
              }

              @Override
              public void ended(TurnResult result) {
                seen.add(result.outcome().name());
              }
            };
    Turn turn =
        agent()
            .observer(
                (agent, started) ->
                    result -> {
                      throw new IllegalStateException("observer");
                    })
            .observer(recording)
            .build()
            .start("question");
    cli().floods().prints("done");

    assertThat(turn.result().isCompleted()).isTrue();
    assertThat(seen).hasSize(1601).endsWith("acme", "COMPLETED");
  }
}
