package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Cleanup;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Tag;

/** The real CLIs leave nothing running, and their sessions survive being stopped. */
@Tag("real")
class StoppingTest {
  @OnEachCli
  void cancellingDuringAToolLeavesNothingAndTheSessionResumes(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Set<Long> before = Bench.processes();
      Path started = bench.fifo();
      bench.model.enqueue(
          cli.shell("echo > '" + started + "'; sleep 300 | cat"), Reply.text("resumed"));
      Agent agent = bench.agent().access(Access.FULL).build();

      TurnResult result;
      try (Turn turn = agent.start("FIRST-PROMPT")) {
        Bench.awaitWrite(started, turn);
        turn.cancel();
        result = turn.result();
      }

      assertThat(result.outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
      assertThat(result.exitStatus().signal())
          .as("it was asked first")
          .isNotEqualTo(OptionalInt.of(9));
      assertThat(Bench.processes()).isSubsetOf(before);
      assertThat(agent.run(Prompt.of("go on").resuming(result.session().orElseThrow())).text())
          .isEqualTo("resumed");
      assertThat(bench.lastRequest().mentions("FIRST-PROMPT")).isTrue();
    }
  }

  @OnEachCli
  void aDaemonDoesNotOutliveACompletedTurn(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Set<Long> before = Bench.processes();
      bench.model.enqueue(
          cli.shell("nohup setsid sleep 300 >/dev/null 2>&1 & echo $! > daemon.pid"),
          Reply.text("started"));

      TurnResult result = bench.agent().access(Access.FULL).build().run("start it");

      assertThat(result.text()).isEqualTo("started");
      assertThat(bench.workspace.resolve("daemon.pid")).isNotEmptyFile();
      assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
      assertThat(Bench.processes()).isSubsetOf(before);
    }
  }
}
