package dev.agentcli.benchmarks;

import static dev.agentcli.benchmarks.Report.format;
import static dev.agentcli.benchmarks.Report.row;

import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.util.List;
import java.util.StringJoiner;

/** A turn of each fake on a new agent, with its probes and its clean-up. */
final class FakedTurns {
  private static final List<String> FAKES =
      List.of("claude", "codex", "opencode1", "opencode2", "copilot", "gemini", "antigravity");
  private static final int WARM_UP = 5;
  private static final int TURNS = 21;

  private FakedTurns() {}

  static void print() throws IOException {
    StringJoiner figures = new StringJoiner(", ", "", " ms");
    double slowest = 0;
    for (String cli : FAKES) {
      double millis = time(cli).medianMillis();
      figures.add(format("%s %.0f", cli, millis));
      slowest = Math.max(slowest, millis);
    }
    row(
        "A faked turn on a new `Agent`",
        figures.toString(),
        format("%.0f ms", slowest),
        "at most 100 ms",
        slowest <= 100);
  }

  private static Samples time(String cli) throws IOException {
    Samples samples = new Samples();
    try (Scratch directory = Scratch.create();
        FakeAgent fake = FakeAgent.of(cli)) {
      fake.otherwise().searches("a", "b").says("Fine");
      for (int turn = -WARM_UP; turn < TURNS; turn++) {
        long start = System.nanoTime();
        String text = fake.agent().directory(directory.path()).build().run("Go").text();
        if (!text.equals("Fine")) {
          throw new IllegalStateException("The fake " + cli + " answered " + text);
        } else if (turn >= 0) {
          samples.add(System.nanoTime() - start);
        }
      }
    }
    return samples;
  }
}
