package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.testkit.Reply;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Prints the median time of a warm agent's turn of Claude Code, here and by each launcher. */
@Tag("remote")
@Tag("benchmark")
class RemoteBenchmarkTest {
  private static final int WARM_UP = 2;
  private static final int ROUNDS = 9;

  @Test
  void aTurnByEachLauncher() throws Exception {
    FarSide.setUp();
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.model.fallback(Reply.text("done"));
      Map<String, Agent> agents = new LinkedHashMap<>();
      agents.put("local", bench.firstAgent().build());
      agents.put("ssh", bench.firstAgent().launcher(FarSide.SSH.launcher()).build());
      agents.put(
          "new container",
          bench
              .firstAgent()
              .launcher(
                  FarSide.container().mountWritable(bench.home.path(), bench.home.path()).build())
              .build());

      Map<String, List<Long>> millis = new LinkedHashMap<>();
      // In turn, so that a change in the machine's load falls on all alike.
      for (int round = 0; round < WARM_UP + ROUNDS; round++) {
        agents.forEach(
            (name, agent) -> {
              long start = System.nanoTime();
              assertThat(agent.run("Go").text()).isEqualTo("done");
              millis
                  .computeIfAbsent(name, any -> new ArrayList<>())
                  .add((System.nanoTime() - start) / 1_000_000);
            });
      }
      millis.forEach(
          (name, all) ->
              System.out.printf(
                  "| %s | %d ms |%n",
                  name, all.stream().skip(WARM_UP).sorted().toList().get(ROUNDS / 2)));
    }
  }
}
