package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.JsonLinesEngine;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The right ending for each fault, on a clock that the test moves. */
class TurnEndsTest extends TwoWayFixture {
  private final FakeScheduler clock = new FakeScheduler();

  @Override
  Agent.Builder agent() {
    return super.agent().scheduler(clock).access(Access.WORKSPACE_WRITE);
  }

  private static void awaitRead(Puppet cli) throws InterruptedException {
    CountDownLatch read = new CountDownLatch(1);
    cli.stdout.whenEmpty(read::countDown);
    read.await();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void withNoThreadToBeHadACancelOrTheDeadlineStillStopsTheCli(boolean cancel) throws Exception {
    clock.refusesThread = () -> true;
    Turn turn = agent().timeout(Duration.ofSeconds(10)).build().start("question");
    Puppet cli = cli();
    if (cancel) {
      turn.cancel();
    }
    clock.advance(Duration.ofSeconds(cancel ? 0 : 10));

    assertThat(cli.stopped.getCount()).isZero();
    assertThat(Hold.all()).as("held until the clean-up is verified").hasSize(1);
    clock.refusesThread = () -> false;
    clock.advanceUntil(turn.future()::isDone);
    assertThat(turn.result().outcome()).isEqualTo(cancel ? Outcome.CANCELLED : Outcome.TIMED_OUT);
    assertThat(Hold.all()).isEmpty();
  }

  @Test
  void checkedExceptionsOfAnObserverAndAHandlerChangeOnlyWhatIsTheirs() throws Exception {
    Turn turn =
        agent()
            .observer(
                (agent, started) -> {
                  Sneaky.fail();
                  return result -> {};
                })
            .observer((agent, started) -> result -> Sneaky.fail())
            .approvals(request -> Sneaky.fail())
            .build()
            .start("question");
    Puppet cli = cli().prints("ask", "id", "a", "text", "ls");
    cli.received.take();

    assertThat(cli.received.take()).startsWith("a denied");
    assertThat(answer(turn, cli, "Fine").text()).isEqualTo("Fine");
  }

  @ParameterizedTest
  @ValueSource(strings = {"null", "checked"})
  void aProtocolsMistakeFailsTheTurnAndReleasesTheHold(String mistake) throws Exception {
    Turn turn = agent().build().start("question");
    cli().prints("tool", "id", "t").prints(mistake);

    assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.PROTOCOL);
    assertThat(Hold.all()).isEmpty();
  }

  @Test
  void aThrowWhileTheDirectoryIsReviewedStillGivesTheResultAndReleasesTheHold() throws Exception {
    Turn turn = agent().build().start("question");
    AtomicBoolean broken = new AtomicBoolean();
    Predicate<Path> rule =
        path -> {
          if (broken.get()) {
            Sneaky.fail();
          }
          return false;
        };
    engine
        .planned
        .get(0)
        .commandPolicy(new CommandRules(List.of(rule), List.of(), List.of(), List.of()));
    broken.set(true);

    TurnResult result = answer(turn, cli().prints("tool", "id", "t"), "Done");

    assertThat(result.text()).isEqualTo("Done");
    assertThat(result.warnings()).singleElement().asString().contains("could not be checked");
    assertThat(Hold.all()).isEmpty();
  }

  @Test
  void deltasAloneAreTheAnswer() throws Exception {
    Turn turn = agent().build().start("question");
    cli()
        .prints("text", "text", "Looking")
        .prints("delta", "text", "An")
        .prints("delta", "text", "swer")
        .prints("done");

    assertThat(turn.result().text()).isEqualTo("Answer");
  }

  @Test
  void aWarmProcessIdlesOutAfterEachTurnAndNoCallbackReachesTheNext() throws Exception {
    try (Conversation chat = agent().keepWarm(Duration.ofSeconds(60)).build().open()) {
      Puppet cli = cli();
      clock.advance(Duration.ofSeconds(59));
      answer(chat.start("one"), cli.prints("after", "text", "late"), "first");
      Turn second = chat.start("two");
      clock.advance(Duration.ofSeconds(59));
      // The earliest moment at which a caller can have the result.
      clock.whenStarting =
          name -> clock.advance(Duration.ofSeconds(name.equals("result") ? 59 : 0));
      cli.prints("done");
      assertThat(second.result().partialText()).isEmpty();

      assertThat(cli.stopped.getCount()).isOne();
      clock.advance(Duration.ofSeconds(1));
      cli.stopped.await();
    }
  }

  @Test
  void rejectedCredentialsEndATurnUnlessTheModelSpeaksInBetween() throws Exception {
    Turn turn = agent().build().start("question");
    Puppet cli = cli().prints("rejected").prints("rejected").prints("delta", "text", "a");
    awaitRead(cli);
    clock.advance(Duration.ofSeconds(8));
    awaitRead(cli.prints("rejected"));
    assertThat(cli.stopped.getCount()).isOne();

    clock.advance(Duration.ofSeconds(7));
    assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.AUTHENTICATION);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aCostCapThatCannotBeKeptEndsTheTurn(boolean knownEarly) throws Exception {
    Turn turn = agent().maxCost(BigDecimal.ONE).build().start("question");
    cli().prints("usage", "tokens", 5).prints(knownEarly ? "unpriced" : "done");

    assertThat(turn.result().failure().orElseThrow().message()).contains("no price");
  }

  @Test
  void anotherLauncherIsInspectedAnew() {
    Puppet.Launcher other = new Puppet.Launcher();
    launcher.whenLaunching = cli -> version(cli, "1.0");
    other.whenLaunching = cli -> version(cli, "2.0");
    JsonLinesEngine versioned = Puppet.engine().version("--version").build();
    Agent first = Agent.builder(versioned).launcher(launcher).build();

    assertThat(first.status().version()).isEqualTo("1.0");
    assertThat(first.toBuilder().launcher(other).build().status().version()).isEqualTo("2.0");
  }

  private static void version(Puppet cli, String version) {
    cli.stdout.write(version + "\n");
    cli.exits(0);
  }

  @Test
  void anOptionThatTheEngineDoesNotDeclareIsRefused() {
    assertThatThrownBy(
            () -> agent().option(new EngineOption<>("acme", "turbo", String.class), "on"))
        .hasMessageContaining("no option 'turbo'");
  }
}
