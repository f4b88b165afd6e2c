package dev.agentcli.benchmarks;

import static dev.agentcli.benchmarks.Report.format;
import static dev.agentcli.benchmarks.Report.row;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** What the JVM holds for many conversations or turns of a default agent, on a shell script. */
final class Footprint {
  /**
   * How much more each of the second half may take than each of the first, for the heap's noise.
   */
  private static final double MOST = 1.1;

  private record Held(long threads, long descriptors, long heap) {
    static Held now() throws InterruptedException {
      // Threads that have done their work need a moment to end.
      Thread.sleep(300);
      System.gc();
      var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
      return new Held(
          ManagementFactory.getThreadMXBean().getThreadCount(),
          system.getOpenFileDescriptorCount(),
          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    }

    Held less(Held before) {
      return new Held(
          threads - before.threads, descriptors - before.descriptors, heap - before.heap);
    }

    /** The largest of the three ratios. */
    double times(Held other) {
      return Math.max(
          (double) heap / other.heap,
          Math.max((double) threads / other.threads, (double) descriptors / other.descriptors));
    }
  }

  private interface Opener {
    void openOne() throws InterruptedException;
  }

  private Footprint() {}

  static void print() throws IOException, InterruptedException {
    try (Scratch scratch = Scratch.create()) {
      idleConversations(scratch.path());
      runningTurns(scratch.path());
    }
  }

  private static void idleConversations(Path folder) throws IOException, InterruptedException {
    Agent agent = agent(folder.resolve("idle"), ScriptCli.PRINT);
    List<Conversation> chats = new ArrayList<>();
    try {
      measure(
          500,
          "idle conversations",
          () -> {
            Conversation chat = agent.open();
            chats.add(chat);
            requireCompleted(chat.run("Go"));
          });
    } finally {
      chats.forEach(Conversation::close);
    }
  }

  /** Each script prints its start and a delta, and waits for a line from a named pipe. */
  private static void runningTurns(Path folder) throws IOException, InterruptedException {
    Path cli = folder.resolve("running");
    Agent agent =
        agent(cli, "head -n 2 \"$0.stream\"; read -r go <\"$0.gate\"; tail -n +3 \"$0.stream\"");
    if (new ProcessBuilder("mkfifo", cli + ".gate").start().waitFor() != 0) {
      throw new IOException("mkfifo failed");
    }
    List<Turn> turns = new ArrayList<>();
    try (RandomAccessFile gate = new RandomAccessFile(cli + ".gate", "rw")) {
      measure(200, "turns at once", () -> turns.add(startAndAwaitDelta(agent)));
      gate.write("\n".repeat(turns.size()).getBytes(UTF_8));
      turns.forEach(turn -> requireCompleted(turn.result()));
    } finally {
      turns.forEach(Turn::close);
    }
  }

  private static Turn startAndAwaitDelta(Agent agent) throws InterruptedException {
    Semaphore deltas = new Semaphore(0);
    Turn turn =
        agent.start(
            Prompt.of("Go"), event -> deltas.release(event instanceof Event.TextDelta ? 1 : 0));
    if (!deltas.tryAcquire(1, TimeUnit.MINUTES)) {
      throw new IllegalStateException("A turn gave no delta");
    }
    return turn;
  }

  private static Agent agent(Path cli, String turn) throws IOException {
    return Agent.builder("claude")
        .executable(ScriptCli.write(cli, turn, Workload.CLAUDE.stream(1)))
        .directory(Files.createDirectory(Path.of(cli + "-workspace")))
        .streaming(true)
        .build();
  }

  /** One more is opened first, which pays for what all of them share. */
  private static void measure(int count, String what, Opener opener) throws InterruptedException {
    opener.openOne();
    List<Held> held = new ArrayList<>(List.of(Held.now()));
    for (int opened = 1; opened <= count; opened++) {
      opener.openOne();
      if (opened % (count / 2) == 0) {
        held.add(Held.now());
      }
    }
    Held all = held.get(2).less(held.get(0));
    double growth = held.get(2).less(held.get(1)).times(held.get(1).less(held.get(0)));
    row(
        count + " " + what,
        format(
            "each has %.1f threads, %.1f descriptors and %d KB of heap",
            (double) all.threads / count,
            (double) all.descriptors / count,
            all.heap / count / 1000),
        format("the second half takes %.2f times the first", growth),
        "at most " + MOST,
        growth <= MOST);
  }

  private static void requireCompleted(TurnResult result) {
    if (!result.isCompleted()) {
      throw new IllegalStateException("The turn did not complete: " + result);
    }
  }
}
