package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every turn ends, in any order of events and whatever fails. The inputs are seeded. */
class StateMachineTest {
  private static final List<String> RECORDS =
      List.of(
          "start",
          "delta",
          "text",
          "tool",
          "ask",
          "withdraw",
          "rejected",
          "after",
          "probe",
          "last",
          "more",
          "done",
          "done",
          "done",
          "null",
          "false start",
          "checked",
          "other");

  @TempDir Path directory;
  private final Set<Outcome> outcomes = EnumSet.noneOf(Outcome.class);
  private int refusals;

  @Test
  void everyTurnGivesOneResultStopsItsProcessAndReleasesItsHold() throws Exception {
    for (int seed = 0; seed < 500; seed++) {
      try {
        new Run(seed).play();
      } catch (AssertionError e) {
        throw new AssertionError("Seed " + seed, e);
      }
    }
    assertThat(outcomes).containsExactlyInAnyOrder(Outcome.values());
    assertThat(refusals).isPositive();
  }

  private final class Run {
    private final Random random;
    private final Random faults;
    private final int faultPercent;
    private final FakeScheduler clock = new FakeScheduler();
    private final Puppet.Launcher launcher = new Puppet.Launcher();
    private final TwoWayEngine engine = new TwoWayEngine();
    private final List<Puppet> processes = new CopyOnWriteArrayList<>();
    private final List<TurnResult> observed = new CopyOnWriteArrayList<>();
    private final List<Turn> turns = new ArrayList<>();

    Run(int seed) {
      random = new Random(seed * 7919L);
      faults = new Random(random.nextLong());
      faultPercent = List.of(0, 5, 30).get(random.nextInt(3));
    }

    private boolean fails() {
      return faults.nextInt(100) < faultPercent;
    }

    private void mayThrow() {
      if (fails()) {
        Sneaky.fail();
      }
    }

    private Agent agent() {
      clock.refusesThread = this::fails;
      engine.asksToStop = random.nextBoolean();
      engine.whenPlanning = this::mayThrow;
      launcher.whenLaunching =
          cli -> {
            mayThrow();
            cli.exitsAtEndOfInput = faults.nextBoolean();
            processes.add(cli);
          };
      return Agent.builder(engine)
          .scheduler(clock)
          .launcher(launcher)
          .directory(directory)
          .access(Access.WORKSPACE_WRITE)
          .timeout(Duration.ofSeconds(30))
          .idleTimeout(Duration.ofSeconds(10))
          .keepWarm(Duration.ofSeconds(5))
          .maxSteps(2)
          .approvals(
              request -> {
                mayThrow();
                if (faults.nextBoolean()) {
                  request.allow();
                }
              })
          .observer(
              (agent, turn) -> {
                mayThrow();
                return result -> mayThrow();
              })
          .observer((agent, turn) -> observed::add)
          .build();
    }

    void play() throws Exception {
      Agent agent = agent();
      if (random.nextBoolean()) {
        turn(agent);
      } else {
        Conversation chat = refusedOr(agent::open);
        if (chat != null) {
          for (int i = random.nextInt(4); i > 0; i--) {
            turn(chat);
            act(() -> {});
          }
          await(CompletableFuture.runAsync(chat::close, clock::run));
        }
      }
      within(clock::isIdle, "no timer and no thread is left");
      assertThat(observed).hasSameSizeAs(turns);
      assertThat(processes).allMatch(cli -> cli.stopped.getCount() == 0, "stopped");
      assertThat(Hold.all()).isEmpty();
      observed.forEach(result -> outcomes.add(result.outcome()));
    }

    private void turn(TurnRunner runner) throws Exception {
      Turn turn = refusedOr(() -> runner.start(Prompt.of("question"), event -> mayThrow()));
      if (turn != null) {
        turns.add(turn);
        for (int i = random.nextInt(12); i > 0; i--) {
          act(turn::cancel);
        }
        await(turn.future());
      }
    }

    private void act(Runnable cancel) {
      int choice = random.nextInt(20);
      if (choice == 0) {
        cancel.run();
      } else if (choice < 4 || processes.isEmpty()) {
        clock.advance(Duration.ofMillis(random.nextInt(8000)));
      } else if (choice == 4) {
        processes.get(processes.size() - 1).exits(random.nextInt(2));
      } else {
        String type = RECORDS.get(random.nextInt(RECORDS.size()));
        List<String> reads = random.nextBoolean() ? List.of("file") : List.of();
        processes
            .get(processes.size() - 1)
            .prints(
                type,
                "id",
                type.equals("start") ? "s1" : "t" + random.nextInt(4),
                "text",
                "a",
                "reads",
                reads);
      }
      if (random.nextInt(4) > 0) {
        clock.settle();
      }
    }

    /** Starting may wait for an earlier process to end, so the clock moves meanwhile. */
    private <T> T refusedOr(Supplier<T> start) throws Exception {
      CompletableFuture<T> started = CompletableFuture.supplyAsync(start, clock::run);
      await(started);
      Throwable thrown = started.handle((value, error) -> error).get();
      if (thrown == null) {
        return started.get();
      }
      assertThat(thrown).hasRootCauseMessage("injected");
      refusals++;
      return null;
    }

    private void await(CompletableFuture<?> future) {
      within(future::isDone, "the wait ends");
    }

    private void within(BooleanSupplier condition, String what) {
      long start = System.nanoTime();
      clock.advanceUntil(
          () -> {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                .as(what)
                .isLessThan(Duration.ofMinutes(1));
            return condition.getAsBoolean();
          });
    }
  }
}
