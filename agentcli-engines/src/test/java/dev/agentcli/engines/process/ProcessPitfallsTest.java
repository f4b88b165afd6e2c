package dev.agentcli.engines.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/**
 * Whole turns on the local launcher, with CLIs that misuse their pipes or depend on their start.
 */
@DisabledOnOs(OS.WINDOWS)
@Timeout(60)
class ProcessPitfallsTest {
  /** Starts a grandchild that keeps all three pipes and ignores SIGTERM, and says its id. */
  private static final String GRANDCHILD = "(trap '' TERM; sleep 600 <&0 & say $!)\n";

  @TempDir Path folder;

  @Test
  void aGrandchildThatHoldsThePipesDelaysNoResult() throws IOException {
    TurnResult result = ShellCli.of(folder, GRANDCHILD + "finish").build().run("Go");

    assertEnded(result.text(), result);
    assertThat(result.exitStatus()).isEqualTo(ExitStatus.exited(0));
    assertThat(result.warnings()).isEmpty();
  }

  @Test
  void aCliThatHangsAfterItsResultIsEndedWithItsGrandchildAndTheVerdictStands() throws IOException {
    TurnResult result =
        ShellCli.of(folder, GRANDCHILD + "finish; exec sleep 600").build().run("Go");

    assertEnded(result.text(), result);
    assertThat(result.exitStatus().isSuccess()).isFalse();
  }

  @Test
  void aCancelEndsTheGrandchild() throws IOException {
    try (Turn turn = ShellCli.of(folder, GRANDCHILD + "exec sleep 600").build().start("Go")) {
      String grandchild = ((Event.Message) turn.events().iterator().next()).text();
      assertThat(isRunning(grandchild)).isTrue();
      turn.cancel();

      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      assertEnded(grandchild, turn.result());
    }
  }

  @Test
  void aDeadlineEndsTheGrandchild() throws IOException {
    Agent.Builder agent = ShellCli.of(folder, GRANDCHILD + "exec sleep 600");
    // On a busy machine a short deadline can pass before the grandchild exists.
    for (Duration limit = Duration.ofMillis(200); ; limit = limit.multipliedBy(2)) {
      TurnResult result = agent.timeout(limit).build().run("Go");

      assertThat(result.deadline()).contains(TurnResult.Deadline.TURN);
      if (!result.partialText().isEmpty()) {
        assertEnded(result.partialText(), result);
        return;
      }
    }
  }

  @Test
  void aFloodOnStderrBlocksNeitherTheAnswerNorALongPrompt() throws IOException {
    String script =
        """
        awk 'BEGIN { for (i = 1; i <= 10000; i++) printf "%0100d\\n", i }' >&2
        say $(wc -c); finish
        """;
    List<Event> events = new ArrayList<>();

    TurnResult result =
        ShellCli.of(folder, script).build().run(Prompt.of("é".repeat(500_000)), events::add);

    // wc prints only at the end of its input, so stdin was closed too.
    assertThat(result.text()).isEqualTo("1000000");
    assertThat(events)
        .filteredOn(Event.StderrLine.class::isInstance)
        .map(event -> Integer.valueOf(((Event.StderrLine) event).line()))
        .isEqualTo(IntStream.rangeClosed(1, 10_000).boxed().toList());
  }

  @Test
  void aCliThatClosesItsStdinOnALongPromptFailsWithItsOwnReason() throws IOException {
    Agent agent = ShellCli.of(folder, "exec <&-; echo 'No such option' >&2; exit 2").build();

    TurnResult result = agent.run("x".repeat(1_000_000));

    assertThat(result.failure().orElseThrow().message()).contains("No such option");
    assertThat(result.exitStatus()).isEqualTo(ExitStatus.exited(2));
  }

  @Test
  void theHostsPwdDoesNotReachTheCli() throws IOException {
    assumeThat(System.getenv("PWD")).as("the tests were started from a shell").isNotEmpty();
    // A shell would repair the variable.
    String awk =
        """
        #!/usr/bin/awk -f
        BEGIN {
          "pwd -P" | getline real
          printf "{\\"type\\":\\"text\\",\\"text\\":\\"%s PWD=%s\\"}\\n", real, ENVIRON["PWD"]
          print "{\\"type\\":\\"done\\"}"
        }
        """;
    Path cli = ShellCli.executable(folder.resolve("cli"), awk);

    assertThat(ShellCli.running(folder, cli).build().run("Go").text())
        .isEqualTo(folder.toRealPath() + " PWD=");
  }

  @Test
  void anInterpreterBesideTheCliIsFoundBeforeItsLinkIsFollowed() throws IOException {
    ShellCli.executable(folder.resolve("bin/acme-node"), "#!/bin/sh\nexec /bin/sh \"$@\"\n");
    Path script =
        ShellCli.executable(
            folder.resolve("lib/cli.js"),
            "#!/usr/bin/env acme-node\n" + ShellCli.RECORDS + "say found; finish");
    Path link = Files.createSymbolicLink(folder.resolve("bin/cli"), script);

    Agent agent = ShellCli.running(folder, link).environment("PATH", "/usr/bin:/bin").build();

    assertThat(agent.run("Go").text()).isEqualTo("found");
  }

  private static void assertEnded(String pid, TurnResult result) {
    assertThat(result.cleanup().isClean()).as("%s", result.cleanup()).isTrue();
    assertThat(isRunning(pid)).isFalse();
  }

  /** A zombie counts as alive for the JDK, but has no command. */
  private static boolean isRunning(String pid) {
    return ProcessHandle.of(Long.parseLong(pid)).flatMap(it -> it.info().command()).isPresent();
  }
}
