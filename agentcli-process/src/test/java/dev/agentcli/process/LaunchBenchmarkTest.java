package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Cleanup;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Launch to confirmed clean-up of a trivial program, taking turns with a bare ProcessBuilder. */
@Tag("benchmark")
class LaunchBenchmarkTest {
  private static final Path PROGRAM = Path.of("/usr/bin/true");
  private static final int WARM_UP = 500;
  private static final int ROUNDS = 1000;

  @TempDir Path folder;

  @Test
  void containmentCostsAtMostThreeBareLaunches() throws Exception {
    ProcessLauncher launcher = ProcessLauncher.local();
    Command command = Command.builder(PROGRAM).directory(folder).build();
    long[] bare = new long[ROUNDS];
    long[] contained = new long[ROUNDS];
    for (int round = -WARM_UP; round < ROUNDS; round++) {
      long start = System.nanoTime();
      int code =
          new ProcessBuilder(PROGRAM.toString()).directory(folder.toFile()).start().waitFor();
      long middle = System.nanoTime();
      Cleanup cleanup;
      try (RunningProcess process = launcher.launch(command)) {
        process.onExit().get();
        cleanup = process.stop(Duration.ZERO);
      }
      contained[Math.max(round, 0)] = System.nanoTime() - middle;
      bare[Math.max(round, 0)] = middle - start;
      assertThat(code).isZero();
      assertThat(cleanup).isEqualTo(Cleanup.confirmed());
    }

    double ratio = medianMillis(contained) / medianMillis(bare);
    System.out.printf(
        Locale.ROOT,
        "JDK %d, medians of %d: ProcessBuilder %.2f ms, launcher %.2f ms, ratio %.2f%n",
        Runtime.version().feature(),
        ROUNDS,
        medianMillis(bare),
        medianMillis(contained),
        ratio);
    assertThat(ratio).isLessThanOrEqualTo(3);
  }

  private static double medianMillis(long[] nanos) {
    return LongStream.of(nanos).sorted().toArray()[nanos.length / 2] / 1e6;
  }
}
