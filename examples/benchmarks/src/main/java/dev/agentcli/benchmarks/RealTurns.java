package dev.agentcli.benchmarks;

import static dev.agentcli.benchmarks.Report.beside;
import static dev.agentcli.benchmarks.Report.format;
import static dev.agentcli.benchmarks.Report.row;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** The rows of one real CLI, each against a client with no SDK. */
final class RealTurns {
  /** For the pairs of turns, so that a quick CLI gets more of them. */
  private static final Duration BUDGET = Duration.ofSeconds(Long.getLong("seconds", 35));

  private static final int JVMS = Integer.getInteger("jvms", 5);

  private RealTurns() {}

  static void report(Path clis, String name) throws IOException, InterruptedException {
    try (RealCli cli = new RealCli(clis, name)) {
      cold(cli, name);
      first(cli, name);
      if (name.equals("codex")) {
        warm(cli, name);
      }
    }
  }

  private static void cold(RealCli cli, String name) throws IOException, InterruptedException {
    Samples own = new Samples();
    Samples bare = new Samples();
    long start = System.nanoTime();
    do {
      // Each side follows itself as often as it follows the other.
      bare.add(cli.timeBare());
      own.add(cli.timeCold());
      own.add(cli.timeCold());
      bare.add(cli.timeBare());
    } while (System.nanoTime() - start < BUDGET.toNanos());
    ratio("A turn, " + name, own, bare, 1.05);
  }

  private static void first(RealCli cli, String name) throws IOException, InterruptedException {
    Samples stored = new Samples();
    Samples asked = new Samples();
    Samples bare = new Samples();
    for (int jvm = 0; jvm < JVMS; jvm++) {
      if (jvm % 2 == 0) {
        cli.deleteStoredHelp();
        asked.add(cli.timeFirstInNewJvm());
      }
      stored.add(cli.timeFirstInNewJvm());
      bare.add(cli.timeBare());
    }
    double extra = (stored.medianMillis() - bare.medianMillis()) / 1000;
    row(
        "The first turn in a JVM, " + name,
        beside(stored, "bare", bare)
            + format("; with no stored help %.0f ms", asked.medianMillis()),
        format("%+.2f s", extra),
        "at most 0.4 s",
        extra <= 0.4);
  }

  private static void warm(RealCli cli, String name) throws IOException, InterruptedException {
    Samples own = new Samples();
    Samples bare = new Samples();
    cli.timeWarm(41, own, bare);
    ratio("A warm turn, " + name, own, bare, 1.1);
  }

  private static void ratio(String measure, Samples own, Samples bare, double most) {
    double ratio = own.medianMillis() / bare.medianMillis();
    row(
        measure,
        beside(own, "bare", bare),
        format("%.3f times", ratio),
        "at most " + most,
        ratio <= most);
  }
}
