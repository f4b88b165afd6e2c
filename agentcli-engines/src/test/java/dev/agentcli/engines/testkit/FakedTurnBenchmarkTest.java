package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.testkit.FakeAgent;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The time of a faked turn with its clean-up. A new agent's, which adds probes, is only reported.
 */
@Tag("benchmark")
class FakedTurnBenchmarkTest {
  private static final long LIMIT_MILLIS = 300;
  private static final int WARM_UP = 5;
  private static final int TURNS = 21;

  @ParameterizedTest
  @ValueSource(strings = {"claude", "codex", "opencode1", "opencode2", "antigravity"})
  void takesUnderTheLimit(String cli, @TempDir Path directory) {
    try (FakeAgent fake = FakeAgent.of(cli)) {
      fake.otherwise().searches("a", "b").says("Fine");
      Agent kept = fake.agent().directory(directory).build();

      long again = median(() -> kept);
      long first = median(() -> fake.agent().directory(directory).build());

      System.out.printf(
          "%-12s median of a turn: %d ms, or %d ms on a new Agent%n", cli, again, first);
      assertThat(again).isLessThan(LIMIT_MILLIS);
    }
  }

  private static long median(Supplier<Agent> agent) {
    List<Long> times = new ArrayList<>();
    for (int turn = 0; turn < WARM_UP + TURNS; turn++) {
      long start = System.nanoTime();
      assertThat(agent.get().run("Go").text()).isEqualTo("Fine");
      times.add((System.nanoTime() - start) / 1_000_000);
    }
    return times.stream().skip(WARM_UP).sorted().toList().get(TURNS / 2);
  }
}
