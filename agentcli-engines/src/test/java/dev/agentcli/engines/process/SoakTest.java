package dev.agentcli.engines.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Many turns at once in a small heap. It needs a PID namespace and a temporary folder of its own,
 * so that every process and file there is the test's to account for.
 */
@Tag("soak")
class SoakTest {
  private static final int TURNS = 2000;
  private static final int AT_ONCE = 200;
  private static final int THREADS_A_TURN = 3;

  /** The loop's timer, and the launcher's timer and listener for exits. */
  private static final int SHARED_THREADS = 3;

  /**
   * Leaves a child that holds its pipes, prints numbered messages, and hangs or finishes. Even when
   * asked to stop it ends with the number that it reached, which shows whether any was lost.
   */
  private static final String SCRIPT =
      """
      sleep 600 &
      trap 'stop=1; kill -KILL $!' TERM
      read -r messages ending
      i=0
      while [ $i -lt "${messages:-0}" ] && [ -z "$stop" ]; do say $((i += 1)); done
      [ "$ending" = finish ] || wait
      say "$i in all"
      [ -z "$stop" ] || exit 3
      finish
      """;

  private static final ExitStatus STOPPED_IN_GOOD_ORDER = ExitStatus.exited(3);
  private static final Path TEMPORARY = Path.of(System.getProperty("java.io.tmpdir"));

  @TempDir Path folder;
  private Agent agent;
  private Set<Thread> threadsBefore;
  private List<String> filesBefore;
  private int descriptorsBefore;

  @BeforeEach
  void takeStock() throws Exception {
    assertThat(Files.readString(Path.of("/proc/1/cmdline")))
        .as("run by .ci/containment")
        .contains("isolate");
    assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(256L << 20);
    // With instructions, every turn has a private file.
    agent = ShellCli.of(folder, SCRIPT).instructions("Be brief").build();
    // What the first turn loads, the JVM keeps.
    assertThat(agent.run("1 finish").text()).isEqualTo("1 in all");
    await(() -> assertThat(sdkThreads()).isEmpty());
    threadsBefore = Thread.getAllStackTraces().keySet();
    filesBefore = names(TEMPORARY);
    descriptorsBefore = names(Path.of("/proc/self/fd")).size();
  }

  @AfterEach
  void nothingIsLeft() throws InterruptedException {
    assertThat(names(TEMPORARY)).containsExactlyInAnyOrderElementsOf(filesBefore);
    // The shared threads and the watchdog stay for a moment. JNA starts its cleaner when it likes.
    await(
        () -> {
          assertThat(Thread.getAllStackTraces().keySet())
              .filteredOn(thread -> !thread.getName().equals("JNA Cleaner"))
              .isSubsetOf(threadsBefore);
          assertThat(names(Path.of("/proc")))
              .filteredOn(name -> name.matches("\\d+"))
              .containsExactlyInAnyOrder("1", Long.toString(ProcessHandle.current().pid()));
          assertThat(names(Path.of("/proc/self/fd"))).hasSizeLessThanOrEqualTo(descriptorsBefore);
        });
  }

  @Test
  void turnsOfWhichAThirdAreCancelledLoseAndLeakNothing() throws Exception {
    Random random = new Random(20);
    List<Callable<TurnResult>> turns = new ArrayList<>();
    CountDownLatch allStarted = new CountDownLatch(AT_ONCE);
    for (int i = 0; i < TURNS; i++) {
      int messages = random.nextInt(1, 100);
      // From microseconds, when the CLI has yet to run, to a quarter of a second.
      long micros = i % 3 == 0 ? (long) Math.pow(250_000, Math.sqrt(random.nextDouble())) : -1;
      boolean listens = random.nextBoolean();
      turns.add(
          () -> {
            allStarted.countDown();
            allStarted.await();
            return checkedTurn(messages, micros, listens);
          });
    }

    List<TurnResult> results = new ArrayList<>();
    ExecutorService callers = Executors.newFixedThreadPool(AT_ONCE);
    try {
      for (Future<TurnResult> turn : callers.invokeAll(turns)) {
        results.add(turn.get());
      }
    } finally {
      callers.shutdownNow();
    }

    // Only these show that the events just before a cancellation arrive.
    assertThat(results)
        .filteredOn(result -> result.exitStatus().equals(STOPPED_IN_GOOD_ORDER))
        .isNotEmpty();
  }

  /** Runs a turn, which is cancelled after the given time unless that is negative. */
  private TurnResult checkedTurn(int messages, long cancelAfterMicros, boolean listens)
      throws InterruptedException {
    boolean cancels = cancelAfterMicros >= 0;
    Prompt prompt = Prompt.of(messages + (cancels ? " hang" : " finish"));
    List<Event> events = new ArrayList<>();
    TurnResult result;
    try (Turn turn = listens ? agent.start(prompt, events::add) : agent.start(prompt)) {
      if (cancels) {
        TimeUnit.MICROSECONDS.sleep(cancelAfterMicros);
        turn.cancel();
      }
      if (!listens) {
        turn.events().forEach(events::add);
      }
      result = turn.result();
    }

    assertThat(result.outcome()).isEqualTo(cancels ? Outcome.CANCELLED : Outcome.COMPLETED);
    assertThat(result.cleanup()).isEqualTo(Cleanup.confirmed());
    assertThat(result.warnings()).isEmpty();
    List<String> texts =
        events.stream()
            .filter(Event.Message.class::isInstance)
            .map(event -> ((Event.Message) event).text())
            .toList();
    if (!cancels) {
      assertThat(texts).isEqualTo(countTo(messages));
    } else if (result.exitStatus().equals(STOPPED_IN_GOOD_ORDER)) {
      assertThat(texts).isEqualTo(countTo(texts.size() - 1));
    } else {
      // The signal came before the trap was set, or the grace ran out.
      assertThat(texts)
          .filteredOn(text -> !text.endsWith("in all"))
          .satisfies(
              numbers ->
                  assertThat(numbers).isEqualTo(countTo(messages).subList(0, numbers.size())));
    }
    return result;
  }

  private static List<String> countTo(int last) {
    return Stream.concat(
            IntStream.rangeClosed(1, last).mapToObj(Integer::toString), Stream.of(last + " in all"))
        .toList();
  }

  @Test
  void aRunningTurnWithAListenerTakesAtMostThreeThreads() throws InterruptedException {
    CountDownLatch running = new CountDownLatch(AT_ONCE);
    List<Turn> turns = new ArrayList<>();
    try {
      for (int i = 0; i < AT_ONCE; i++) {
        turns.add(agent.start(Prompt.of("1 hang"), event -> running.countDown()));
      }
      running.await();

      // The thread that wrote the last prompt may still be ending.
      await(
          () ->
              assertThat(sdkThreads().size())
                  .isBetween(AT_ONCE, THREADS_A_TURN * AT_ONCE + SHARED_THREADS));
      assertThat(Thread.getAllStackTraces().keySet())
          .filteredOn(thread -> !threadsBefore.contains(thread))
          .allMatch(thread -> thread.isDaemon() && thread.getName().matches("agentcli-.*|JNA.*"));
    } finally {
      turns.forEach(Turn::cancel);
      turns.forEach(Turn::close);
    }
  }

  private static List<String> sdkThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .map(Thread::getName)
        .filter(name -> name.startsWith("agentcli-"))
        .toList();
  }

  private static List<String> names(Path folder) {
    return List.of(folder.toFile().list());
  }

  private static void await(Runnable assertions) throws InterruptedException {
    Instant limit = Instant.now().plusSeconds(30);
    while (Instant.now().isBefore(limit)) {
      try {
        assertions.run();
        return;
      } catch (AssertionError notYet) {
        Thread.sleep(20);
      }
    }
    assertions.run();
  }
}
