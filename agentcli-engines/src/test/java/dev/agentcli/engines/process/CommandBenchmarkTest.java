package dev.agentcli.engines.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.spi.CommandRules;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the sandbox adds to a command: a warm turn of one, against that of a named command. */
@Tag("benchmark")
class CommandBenchmarkTest {
  private static final int RUNS = 201;

  @ParameterizedTest
  @EnumSource(names = {"READ_ONLY", "WORKSPACE_WRITE"})
  void aSandboxedCommand(Access level, @TempDir Path directory) {
    Agent agent =
        Agent.builder(new CommandEngine(CommandRules.NONE))
            .directory(directory)
            .access(level)
            .allowCommand("true", "named")
            .build();
    double[][] millis = new double[2][RUNS];
    try (Conversation chat = agent.open()) {
      for (int i = 0; i < 2 * RUNS; i++) {
        long start = System.nanoTime();
        String text = chat.run(i % 2 == 0 ? "true" : "true named").text();
        millis[i % 2][i / 2] = (System.nanoTime() - start) / 1e6;
        assertThat(text).contains("exit code 0");
      }
    }
    Arrays.sort(millis[0]);
    Arrays.sort(millis[1]);
    double added = millis[0][RUNS / 2] - millis[1][RUNS / 2];
    System.out.printf(
        "| A sandboxed command, %s | %.1f ms; unconfined %.1f ms | +%.1f ms | under 15 ms | %s |%n",
        level, millis[0][RUNS / 2], millis[1][RUNS / 2], added, added < 15 ? "yes" : "**no**");
  }
}
