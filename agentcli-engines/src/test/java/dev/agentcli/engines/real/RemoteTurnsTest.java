package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Attachment;
import dev.agentcli.Cleanup;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.process.remote.RoundTrips;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real CLIs in a container and over SSH, which agentcli finds on the far side's PATH. */
@Tag("remote")
class RemoteTurnsTest {
  record Ticket(String id) {}

  @BeforeAll
  static void setUp() {
    FarSide.setUp();
  }

  /** With the bench's settings for the model, under a home that only the far side has. */
  private static Agent.Builder agent(Bench bench, ProcessLauncher launcher, Path home) {
    Agent.Builder agent = Agent.builder(bench.cli.engine).launcher(launcher);
    bench
        .home
        .environment()
        .forEach(
            (name, value) -> {
              if (!name.equals("PATH")) {
                agent.environment(
                    name, value.replace(bench.home.path().toString(), home.toString()));
              }
            });
    return agent;
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "CODEX"})
  void overSshEverythingIsTheFarSides(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      ProcessLauncher ssh = FarSide.SSH.launcher();
      Path there = FarSide.HIDDEN.resolve(cli.prefix);
      Path work = there.resolve("work");
      RemoteLauncherTest.output(
          ssh,
          """
          set -e; git init -q %s; cd %<s; cp -r %s ../home
          echo FAR-RULE | tee AGENTS.md >CLAUDE.md; echo FAR-TEXT >file
          """
              .formatted(work, bench.home.path()));
      assertThat(there).doesNotExist();
      Agent plain = agent(bench, ssh, there.resolve("home")).directory(work).build();
      List<ToolCall> hooked = new CopyOnWriteArrayList<>();
      Agent agent =
          plain.toBuilder()
              .access(Access.WORKSPACE_WRITE)
              .approvals(Approval::allow)
              .tool(HostTool.of("ticket", "Finds one", Ticket.class, in -> "HOST-" + in.id()))
              .beforeTool(
                  call -> {
                    hooked.add(call);
                    return ToolDecision.proceed();
                  })
              .build();
      bench.model.enqueue(
          Reply.empty().andNamespacedToolCall("mcp__agentcli", "ticket", Json.object("id", "7")),
          command(cli, "cat file; touch made ../escaped .git/escaped"),
          Reply.text("one"),
          cli.unconfinedShell(Reply.empty(), "touch ../approved"),
          Reply.text("two"));
      ByteArrayOutputStream image = new ByteArrayOutputStream();
      ImageIO.write(new BufferedImage(8, 8, BufferedImage.TYPE_INT_RGB), "png", image);
      Prompt again = Prompt.of("Again").with(Attachment.of("dot.png", image.toByteArray()));

      Session session;
      try (Conversation chat = agent.open()) {
        TurnResult first = chat.run("Go");
        assertThat(first.text()).isEqualTo("one");
        assertThat(first.warnings()).isEmpty();
        assertThat(chat.run(again).text()).isEqualTo("two");
        session = chat.session().orElseThrow();
      }

      assertThat(List.of("FAR-RULE", "FAR-TEXT", "HOST-7", "image/png"))
          .allMatch(bench.lastRequest()::mentions);
      assertThat(hooked).hasSize(3);
      assertThat(RemoteLauncherTest.output(ssh, "find " + there + " -name made -o -name escaped"))
          .isEqualTo(work + "/made\n");
      assertThat(ssh.machine().entry(there.resolve("approved"))).isPresent();
      assertThat(plain.sessions()).map(info -> info.session().id()).containsExactly(session.id());
      assertThatThrownBy(plain.toBuilder().trackChanges(true).build()::check)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("Changes");

      bench.model.fallback(Reply.text("plain"));
      plain.run("Warm up");
      plain.run("Warm up");
      assertThat(roundTripsToStart(plain, ssh)).isBetween(1L, 3L);
    }
  }

  /** Of the first start that is over before its answers are too old, and are fetched again. */
  private static long roundTripsToStart(Agent agent, ProcessLauncher launcher) {
    while (true) {
      long before = RoundTrips.of(launcher);
      long start = System.nanoTime();
      Turn turn = agent.start("Count");
      boolean fresh = System.nanoTime() - start < RoundTrips.FRESH.toNanos();
      long count = RoundTrips.of(launcher) - before;
      assertThat(turn.result().cleanup()).isEqualTo(Cleanup.confirmed());
      assertThat(turn.result().text()).isEqualTo("plain");
      if (fresh) {
        return count;
      }
    }
  }

  private static Reply command(RealCli cli, String line) {
    return cli == RealCli.CODEX
        ? cli.shell(line)
        : Reply.toolCall("mcp__agentcli__run_command", Json.object("command", line));
  }

  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "CODEX"})
  void aSessionGoesOnInTheNextContainer(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      ProcessLauncher containers = FarSide.container().home(bench.home.path()).build();
      Agent agent =
          agent(bench, containers, Path.of("/home/agent")).directory(bench.workspace).build();
      Path outside = bench.file("../outside", "HOST-CANARY");
      bench.model.enqueue(
          cli.shell("echo made >made; cat " + outside), Reply.text("one"), Reply.text("two"));

      TurnResult first = agent.toBuilder().access(Access.FULL).trackChanges(true).build().run("Go");
      assertThat(first.cleanup()).isEqualTo(Cleanup.confirmed());
      assertThat(FarSide.containers()).isEmpty();
      assertThat(first.changes().orElseThrow().diff()).contains("+made");

      assertThat(agent.run(Prompt.of("Again").resuming(first.session().orElseThrow())).text())
          .isEqualTo("two");
      assertThat(bench.lastRequest().mentions("echo made")).isTrue();
      assertThat(bench.modelSaw("HOST-CANARY")).isFalse();
      assertThat(FarSide.containers()).isEmpty();
    }
  }

  @Test
  void commandsReadInADefaultContainerAndACancelRemovesIt() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      ProcessLauncher containers = FarSide.container().home(bench.home.path()).build();
      Agent agent =
          agent(bench, containers, Path.of("/home/agent")).directory(bench.workspace).build();
      bench.file("file", "MOUNTED");
      bench.model.enqueue(command(bench.cli, "touch made; cat file; sleep 300"));

      try (Turn turn = agent.start("Go")) {
        for (Event event : turn.events()) {
          if (event instanceof Event.ToolOutput output && output.text().contains("MOUNTED")) {
            turn.cancel();
          }
        }
        assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
        assertThat(turn.result().cleanup()).isEqualTo(Cleanup.confirmed());
      }
      assertThat(Files.exists(bench.workspace.resolve("made"))).isFalse();
      assertThat(FarSide.containers()).isEmpty();
    }
  }

  @Test
  void aLostLinkIsAFailureThatSaysSo() throws Exception {
    try (Bench bench = new Bench(RealCli.CODEX)) {
      List<ProcessHandle> before = ProcessHandle.current().children().toList();
      Agent agent =
          agent(bench, FarSide.SSH.launcher(), bench.home.path())
              .directory(bench.workspace)
              .build();
      Gate never = new Gate();
      bench.model.enqueue(Reply.empty().andWaitAt(never));

      try (Turn turn = agent.start("Go")) {
        FarSide.until("the model is asked", () -> !bench.model.requests().isEmpty());
        RemoteLauncherTest.signalClient(before, "KILL");

        assertThat(turn.result().failure().orElseThrow().message())
            .contains("link to far was lost");
        assertThat(turn.result().cleanup()).isEqualTo(Cleanup.confirmed());
      }
      assertThat(FarSide.processesWith("app-server")).isEmpty();
    }
  }
}
