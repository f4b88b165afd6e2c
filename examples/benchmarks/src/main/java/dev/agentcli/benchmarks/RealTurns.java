package dev.agentcli.benchmarks;

import static dev.agentcli.benchmarks.Report.beside;
import static dev.agentcli.benchmarks.Report.format;
import static dev.agentcli.benchmarks.Report.row;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** The rows of one real CLI, each against a client with no SDK. */
final class RealTurns {
  /** For one CLI's rounds, so that a quick CLI gets more of them. */
  private static final Duration BUDGET = Duration.ofSeconds(35);

  private static final int FEWEST_ROUNDS = 3;
  private static final int MOST_JVMS = 7;
  private static final int WARM_TURNS = 41;

  private RealTurns() {}

  static void report(Path clis, String name) throws IOException, InterruptedException {
    try (RealCli cli = new RealCli(clis, name)) {
      cold(cli, name);
      if (name.equals("codex")) {
        warm(cli, name);
      }
    }
  }

  private static void cold(RealCli cli, String name) throws IOException, InterruptedException {
    Samples own = new Samples();
    Samples bare = new Samples();
    Samples first = new Samples();
    Samples plain = new Samples();
    long end = System.nanoTime() + BUDGET.toNanos();
    for (int round = 0; round < FEWEST_ROUNDS || System.nanoTime() - end < 0; round++) {
      // Each side follows itself as often as it follows the other.
      bare.add(cli.timeBare());
      own.add(cli.timeCold());
      own.add(cli.timeCold());
      bare.add(cli.timeBare());
      if (round < MOST_JVMS) {
        first.add(cli.timeFirstInNewJvm());
        plain.add(cli.timePlain());
      }
    }
    cli.deleteStoredHelp();
    double asked = cli.timeFirstInNewJvm() / 1e6;

    ratio("A turn, " + name, own, bare, format("; plain %.0f ms", plain.medianMillis()), 1.05);
    double extra = (first.medianMillis() - bare.medianMillis()) / 1000;
    row(
        "The first turn in a JVM, " + name,
        beside(first, "bare", bare) + format("; with no stored help %.0f ms", asked),
        format("%+.2f s", extra),
        "at most 0.4 s",
        extra <= 0.4);
  }

  private static void warm(RealCli cli, String name) throws IOException, InterruptedException {
    Samples own = new Samples();
    Samples bare = new Samples();
    cli.timeWarm(WARM_TURNS, own, bare);
    ratio("A warm turn, " + name, own, bare, "", 1.1);
  }

  private static void ratio(String measure, Samples own, Samples bare, String more, double most) {
    double ratio = own.medianMillis() / bare.medianMillis();
    row(
        measure,
        beside(own, "bare", bare) + more,
        format("%.3f times", ratio),
        "at most " + most,
        ratio <= most);
  }
}
