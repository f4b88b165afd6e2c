package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;

/** Approvals, named commands and the network switch on every real CLI, proved on disk. */
@Tag("real")
class ApprovalsTest {
  @OnEachCli
  void onlyWhatIsApprovedHappens(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      Path approved = bench.workspace.resolve("approved.txt");
      Path denied = bench.workspace.resolve("denied.txt");
      BlockingQueue<Consumer<Approval>> answers = new LinkedBlockingQueue<>();
      List<Approval> asked = new CopyOnWriteArrayList<>();
      Agent agent =
          bench
              .agent()
              .approvals(
                  approval -> {
                    asked.add(approval);
                    answers.remove().accept(approval);
                  })
              .build();

      try (Conversation chat = agent.open()) {
        answers.add(Approval::allow);
        bench.model.enqueue(
            cli.read(bench.file("notes.txt", "notes")), cli.write(approved), Reply.text("written"));
        assertThat(chat.run("Write").text()).isEqualTo("written");
        assertThat(approved).hasContent("written");
        assertThat(asked)
            .singleElement()
            .satisfies(
                approval -> {
                  assertThat(approval.call().kind()).isEqualTo(ToolCall.Kind.EDIT);
                  assertThat(approval.call().paths())
                      .singleElement()
                      .asString()
                      .endsWith("approved.txt");
                  assertThat(approval.diff().orElseThrow()).contains("written");
                });

        answers.add(Approval::allowForSession);
        Reply append = cli.unconfinedShell(Reply.empty(), "echo x >> count.txt");
        bench.model.enqueue(append, append, Reply.text("twice"));
        assertThat(chat.run("Run").text()).isEqualTo("twice");
        assertThat(bench.workspace.resolve("count.txt")).hasContent("x\nx");
        assertThat(asked).hasSize(2);
        assertThat(asked.get(1).call().command()).hasValue("echo x >> count.txt");

        answers.add(approval -> approval.deny("NOT-TODAY"));
        bench.model.enqueue(cli.write(denied)).fallback(Reply.text("gave up"));
        TurnResult result = chat.run("Write again");
        assertThat(result.denials()).hasSize(1);
        if (result.isCompleted()) {
          assertThat(result.text()).isEqualTo("gave up");
        } else {
          assertThat(result.failure().map(Failure::kind)).hasValue(Failure.Kind.PERMISSION_DENIED);
        }

        answers.add(Approval::abort);
        bench.model.enqueue(cli.write(denied));
        assertThat(chat.run("Once more").failure().map(Failure::kind))
            .hasValue(Failure.Kind.PERMISSION_DENIED);
      }
      assertThat(asked).hasSize(4);
      assertThat(denied).doesNotExist();
      assertThat(configuration.marks).as("no configured code ran").isEmptyDirectory();
    }
  }

  @OnEachCli
  void cancellingWithdrawsARequest(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Set<Long> before = Bench.processes();
      Path file = bench.workspace.resolve("late.txt");
      bench.model.enqueue(cli.write(file)).fallback(Reply.text("ok"));
      CompletableFuture<Approval> asked = new CompletableFuture<>();

      try (Turn turn = bench.agent().approvals(asked::complete).build().start("Write")) {
        CompletableFuture.anyOf(asked, turn.future()).get();
        assertThat(asked).isCompleted();
        turn.cancel();
        asked.get().withdrawn().toCompletableFuture().get();
        asked.get().allow();
        assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      }
      assertThat(file).doesNotExist();
      assertThat(Bench.processes()).isSubsetOf(before);
    }
  }

  @OnEachCli
  void aNamedCommandRunsAndNothingPassesAsIt(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      // It writes where no sandbox would let it, so that a mark means "allowed" on every CLI.
      Path marks = Files.createDirectory(bench.root.resolve("runs"));
      Path mvn = bench.file("../bin/mvn", "#!/bin/sh\necho \"$@\" >> '" + marks + "/mvn'\n");
      assertThat(mvn.toFile().setExecutable(true)).isTrue();
      String other = marks + "/other";
      Agent agent =
          bench.agent().access(Access.WORKSPACE_WRITE).allowCommand(mvn.toString(), "test").build();

      try (Conversation chat = agent.open()) {
        bench.model.fallback(Reply.text("done"));
        for (String rest :
            List.of(
                "test; touch " + other,
                "test && touch " + other,
                "test $(touch " + other + ")",
                "test `touch " + other + "`",
                "test > " + other,
                "test | tee " + other,
                "test\ntouch " + other,
                "test deploy",
                "deploy")) {
          bench.model.enqueue(cli.unconfinedShell(Reply.empty(), mvn + " " + rest));
          // It is denied, or it runs in the sandbox and cannot leave its mark.
          List<Event> events = new ArrayList<>();
          chat.run(Prompt.of("Build"), events::add);
          assertThat(events).as(rest).anyMatch(Event.ToolFinished.class::isInstance);
          assertThat(marks).as(rest).isEmptyDirectory();
        }
      }
      bench.model.enqueue(cli.unconfinedShell(Reply.empty(), mvn + " test"));
      assertThat(agent.run("Build").text()).isEqualTo("done");
      assertThat(marks.resolve("mvn")).hasContent("test");
    }
  }

  @OnEachCli
  void theNetworkIsASwitch(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("done"));
      for (boolean open : List.of(false, true)) {
        Agent agent = bench.agent().access(Access.WORKSPACE_WRITE).network(open).build();
        if (cli == RealCli.CODEX) {
          bench.model.enqueue(
              cli.shell(
                  "(: </dev/tcp/127.0.0.1/"
                      + bench.model.uri().getPort()
                      + ") && echo network-$(echo open)"));
        }
        assertThat(agent.run("Fetch").text()).isEqualTo("done");
        assertThat(
                cli == RealCli.CODEX
                    ? bench.lastRequest().mentions("network-open")
                    : cli.offersWebFetch(bench.lastRequest()))
            .isEqualTo(open);
      }
    }
  }
}
