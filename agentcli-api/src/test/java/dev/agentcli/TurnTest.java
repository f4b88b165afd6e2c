package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.JsonLinesEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The turn loop's promises about events, deadlines and cancellation. */
class TurnTest {
  private final Puppet.Launcher launcher = new Puppet.Launcher();
  @TempDir Path directory;

  private Agent.Builder agent() {
    return agent(Puppet.engine());
  }

  private Agent.Builder agent(JsonLinesEngine.Builder engine) {
    return Agent.builder(engine.build()).launcher(launcher).directory(directory);
  }

  private static List<Event> all(Turn turn) {
    List<Event> events = new ArrayList<>();
    turn.events().forEach(events::add);
    return events;
  }

  @Test
  void exitZeroWithoutTheFinalRecordIsIncomplete() throws Exception {
    Turn turn = agent().build().start("question");
    launcher.next().prints("start", "id", "s1").prints("text", "text", "Half").exits(0);

    assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.INCOMPLETE);
    assertThat(turn.result().partialText()).isEqualTo("Half");
    assertThat(turn.result().session().map(Session::id)).hasValue("s1");
  }

  @Test
  void aSlowConsumerHoldsTheCliBackLosesNothingAndIsNoSilence() throws Exception {
    CompletableFuture<Void> release = new CompletableFuture<>();
    List<Event> events = new ArrayList<>();
    Turn turn =
        agent()
            .idleTimeout(Duration.ofMillis(500))
            .build()
            .start(
                Prompt.of("question"),
                event -> {
                  release.join();
                  events.add(event);
                });
    Puppet cli = launcher.next().floods(5000);
    cli.finishes();

    assertThat(cli.stopped.await(1200, TimeUnit.MILLISECONDS))
        .as("stopped while held back")
        .isFalse();
    assertThat(cli.stdout.unread()).isGreaterThan(4000);
    release.complete(null);
    assertThat(turn.result().text()).startsWith("4999 ");
    assertThat(events).hasSize(5000).allMatch(Event.Message.class::isInstance);
  }

  @Test
  void turnsThatNobodyReadsEndAndALaterReaderLosesNothing() throws Exception {
    CompletableFuture<TurnResult> observed = new CompletableFuture<>();
    Turn unread = agent().observer((agent, turn) -> observed::complete).build().start("question");
    launcher.next().floods().finishes();
    Turn left = agent().build().start("question");
    Puppet cli = launcher.next().prints("start", "id", "s1");
    Iterator<Event> loop = left.events().iterator();
    loop.next();
    cli.floods().finishes();

    assertThat(observed.get().isCompleted()).isTrue();
    cli.stopped.await();
    assertThat(all(unread)).hasSize(1600);
    assertThat(loop).toIterable().hasSize(1600);
    assertThat(left.result().isCompleted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void pastTheLimitTheOldestEventsGoAndTheReaderIsTold(boolean cancelled) throws Exception {
    Turn turn = agent().build().start("question");
    Puppet cli = launcher.next().floods(5000);
    if (cancelled) {
      turn.cancel();
    } else {
      cli.finishes();
    }

    assertThat(turn.result().outcome())
        .isEqualTo(cancelled ? Outcome.CANCELLED : Outcome.COMPLETED);
    List<Event> events = all(turn);
    assertThat(events).hasSizeBetween(3000, 3400);
    assertThat(((Event.Warning) events.get(0)).message())
        .isEqualTo(
            (5001 - events.size()) + " events were discarded, since more than 32 MiB were unread");
  }

  @Test
  void theResultLeavesTheEventsToAnotherThreadThatConsumes() throws Exception {
    Turn turn = agent().build().start("question");
    Puppet cli = launcher.next();
    CountDownLatch consuming = new CountDownLatch(1);
    CompletableFuture<Integer> count =
        CompletableFuture.supplyAsync(
            () -> {
              int events = 0;
              for (Iterator<Event> all = turn.events().iterator(); all.hasNext(); all.next()) {
                consuming.countDown();
                events++;
              }
              return events;
            });
    cli.prints("start", "id", "s1");
    consuming.await();
    cli.floods().finishes();

    assertThat(turn.result().isCompleted()).isTrue();
    assertThat(count.get()).isEqualTo(1601);
    assertThatThrownBy(() -> turn.events().iterator()).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void cancelDoesNotWaitAndOutranksWhatTheCliSaysAfterwards() throws Exception {
    Turn turn = agent().build().start("question");
    Puppet cli = launcher.next();
    CompletableFuture<Void> mayStop = new CompletableFuture<>();
    cli.whenAskedToStop = mayStop::join;

    turn.cancel();
    cli.prints("text", "text", "Still going").prints("done");
    mayStop.complete(null);

    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    assertThat(turn.result().partialText()).isEqualTo("Still going");
  }

  @Test
  void aCliThatLingersIsEndedAndItsVerdictStands() throws Exception {
    Turn turn = agent().idleTimeout(Duration.ofSeconds(1)).build().start("question");
    launcher.next().prints("text", "text", "Answer").prints("done");

    assertThat(turn.result().text()).isEqualTo("Answer");
    assertThat(turn.result().warnings()).isEmpty();
  }

  @Test
  void anInterruptCancelsAndIsKept() throws Exception {
    Turn turn = agent().build().start("question");
    Thread.currentThread().interrupt();

    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    assertThat(agent().build().run("question").outcome()).isEqualTo(Outcome.CANCELLED);
    assertThat(Thread.interrupted()).isTrue();
    assertThat(launcher.launched).as("an interrupted thread starts nothing").hasSize(1);
  }

  @Test
  void cancellingTheFutureOrClosingCancelsTheTurn() throws Exception {
    Turn first = agent().build().start("question");
    first.future().thenApply(TurnResult::text).cancel(false);
    assertThat(first.result().outcome()).isEqualTo(Outcome.CANCELLED);

    launcher.launched.clear();
    agent().build().start("question").close();
    assertThat(launcher.next().stopped.getCount()).isZero();
  }

  @Test
  void aListenerRunsOnItsOwnDaemonAndTheResultFollowsIt() throws Exception {
    List<String> threads = new CopyOnWriteArrayList<>();
    Turn turn =
        agent()
            .build()
            .start(
                Prompt.of("question"),
                event ->
                    threads.add(
                        Thread.currentThread().getName() + Thread.currentThread().isDaemon()));
    launcher.next().floods().finishes();

    assertThat(turn.result().isCompleted()).isTrue();
    assertThat(threads).hasSize(1600).containsOnly("agentcli-listenertrue");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aListenerThatThrowsCancelsTheTurnAndIsPassedOn(boolean checked) throws Exception {
    Exception thrown =
        checked ? new IOException("listener") : new IllegalStateException("listener");
    Turn turn = agent().build().start(Prompt.of("question"), event -> Sneaky.fail(thrown));
    Puppet cli = launcher.next().prints("start", "id", "s1");

    assertThatThrownBy(turn::result).isSameAs(thrown);
    assertThat(cli.stopped.getCount()).isZero();
  }

  @Test
  void aListenerThatIsStuckCannotOutlastTheDeadline() throws Exception {
    CompletableFuture<Void> release = new CompletableFuture<>();
    launcher.whenLaunching = cli -> cli.prints("start", "id", "s1");
    TurnResult result =
        agent()
            .timeout(Duration.ofMillis(300))
            .build()
            .run(Prompt.of("question"), event -> release.join());

    assertThat(result.outcome()).isEqualTo(Outcome.TIMED_OUT);
    release.complete(null);
  }

  @Test
  void toolsArePairedWhateverTheEngineReports() throws Exception {
    Turn turn =
        agent(
                Puppet.engine()
                    .on(
                        "call",
                        (json, out) ->
                            out.toolStarted(
                                ToolCall.of(json.string("id"), ToolCall.Kind.SHELL, "sh", json)))
                    .on(
                        "end",
                        (json, out) ->
                            out.toolFinished(
                                json.string("id"),
                                Event.ToolFinished.Status.SUCCEEDED,
                                "",
                                OptionalInt.empty())))
            .build()
            .start("question");
    launcher
        .next()
        .prints("call", "id", "a")
        .prints("call", "id", "a")
        .prints("end", "id", "b")
        .finishes();

    assertThat(all(turn))
        .map(event -> event.toJson().string("id") + " " + event.toJson().string("status"))
        .containsExactly("a ", "b ", "b SUCCEEDED", "a UNFINISHED");
  }

  @Test
  void aProtocolThatThrowsFailsTheTurnAndStopsTheCli() throws Exception {
    Turn turn =
        agent(Puppet.engine().on("bad", (json, out) -> out.message(json.list().get(0).string())))
            .build()
            .start("question");
    launcher.next().prints("bad");

    assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.PROTOCOL);
  }

  @Test
  void aSecretThatTheCliEchoesIsHidden() throws Exception {
    Turn turn =
        agent().environment("ACME_API_KEY", "sk-0123456789abcdef").build().start("question");
    Puppet cli = launcher.next();
    cli.stderr.write("bad key sk-0123456789abcdef\n");
    cli.exits(1);

    assertThat(all(turn) + turn.result().toJson().toString())
        .contains("bad key <ACME_API_KEY>")
        .doesNotContain("sk-0123");
  }

  @Test
  void aProbeThatHangsEndsWithTheTurnsDeadline() throws Exception {
    TurnResult result =
        agent(Puppet.engine().version("--version"))
            .timeout(Duration.ofMillis(500))
            .build()
            .run("question");

    assertThat(result.outcome()).isEqualTo(Outcome.TIMED_OUT);
    assertThat(launcher.launched)
        .hasSize(1)
        .allMatch(probe -> probe.stopped.getCount() == 0 && probe.command.directory().isEmpty());
  }
}
