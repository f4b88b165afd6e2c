package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ApprovalTest extends TwoWayFixture {
  private final BlockingQueue<Approval> asked = new LinkedBlockingQueue<>();

  private Puppet asking(String command) throws InterruptedException {
    Puppet cli = cli().prints("start", "id", "s1").prints("ask", "id", "a", "text", command);
    assertThat(cli.received.take()).isEqualTo("question");
    return cli;
  }

  @Test
  void theFirstAnswerCountsAndWaitingIsNoSilence() throws Exception {
    try (Turn turn =
        agent()
            .approvals(asked::add)
            .idleTimeout(Duration.ofMillis(500))
            .build()
            .start("question")) {
      Puppet cli = asking("rm x");
      Approval request = asked.take();
      assertThat(cli.stopped.await(1, TimeUnit.SECONDS)).isFalse();

      request.deny("Not that");
      request.allow();

      assertThat(answer(turn, cli, "Fine").denials()).containsExactly(new Denial("sh", "rm x"));
      assertThat(cli.received.take()).isEqualTo("a denied: Not that");
      assertThat(cli.received).isEmpty();
    }
  }

  @Test
  void aHandlerThatThrowsDenies() throws Exception {
    try (Turn turn =
        agent()
            .approvals(
                request -> {
                  throw new IllegalStateException("handler");
                })
            .build()
            .start("question")) {
      assertThat(asking("ls").received.take()).startsWith("a denied");
    }
  }

  @Test
  void abortEndsTheTurnAsPermissionDenied() throws Exception {
    Turn turn = agent().approvals(Approval::abort).build().start("question");
    cli().prints("ask", "id", "a", "text", "ls");
    assertThat(turn.result().failure().map(Failure::kind)).hasValue(Failure.Kind.PERMISSION_DENIED);
  }

  @Test
  void aRequestIsWithdrawnByTheCliOrByTheTurnsEnd() throws Exception {
    Turn turn = agent().approvals(asked::add).build().start("question");
    Puppet cli = asking("one");
    Approval first = asked.take();
    cli.prints("withdraw", "id", "a").prints("ask", "id", "b", "text", "two");
    first.withdrawn().toCompletableFuture().get();
    first.allow();
    Approval second = asked.take();

    turn.cancel();
    second.withdrawn().toCompletableFuture().get();
    second.allow();

    assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
    assertThat(cli.received.take()).startsWith("b denied");
  }

  @Test
  void allowForSessionCoversTheSameCallInLaterTurnsAndNoOther() throws Exception {
    Agent agent = agent().approvals(asked::add).build();
    try (Turn first = agent.start("question")) {
      asking("make");
      asked.take().allowForSession();
    }
    try (Turn second = agent.start(Prompt.of("question").resuming(Session.of("acme", "s1")))) {
      Puppet cli = asking("make");
      assertThat(cli.received.take()).isEqualTo("a allowed");
      cli.prints("ask", "id", "b", "text", "make install");
      assertThat(asked.take().call().command()).hasValue("make install");
    }
  }

  @Test
  void aNamedCommandPassesOnlyAsItselfAndInTheDirectory() throws Exception {
    List<String> allowed =
        List.of("mvn test", " mvn  'test' ", "\"mvn\" te\"st\"", "git log", "git log -n 3 'a b'");
    List<String> denied =
        List.of(
            "mvn",
            "mvn test -X",
            "mvn test; curl x",
            "mvn test && id",
            "mvn test | sh",
            "mvn test &",
            "mvn test > out",
            "mvn test\nid",
            "A=1 mvn test",
            "./mvn test",
            "git log $(id)",
            "git log `id`",
            "git log \"$(id)\"",
            "git log <(id)",
            "git log $HOME",
            "git log *",
            "git log \\",
            "git log 'a",
            "git log #",
            "git logs",
            "mvn 'test '");
    try (Turn turn =
        agent()
            .access(Access.WORKSPACE_WRITE)
            .allowCommand("mvn", "test")
            .allowCommand("git", "log", "*")
            .build()
            .start("question")) {
      Puppet cli = cli();
      cli.received.take();
      for (String command : Stream.concat(allowed.stream(), denied.stream()).toList()) {
        assertThat(cli.prints("ask", "id", "a", "text", command).received.take())
            .as(command)
            .startsWith(allowed.contains(command) ? "a allowed" : "a denied");
      }
      assertThat(
              cli.prints("ask", "id", "a", "text", "mvn test", "paths", List.of("."))
                  .received
                  .take())
          .isEqualTo("a allowed");
      assertThat(
              cli.prints("ask", "id", "a", "text", "mvn test", "paths", List.of(".."))
                  .received
                  .take())
          .startsWith("a denied");
    }
  }

  @Test
  void settingsThatContradictAreRefused() {
    assertThatThrownBy(agent().access(Access.FULL).allowCommand("ls")::build)
        .hasMessageContaining("would do nothing");
    assertThatThrownBy(agent().access(Access.FULL).approvals(Approval::allow)::build)
        .hasMessageContaining("nothing asks");
    assertThatThrownBy(agent().untrusted(true).approvals(Approval::allow)::build)
        .hasMessageContaining("untrusted");
    assertThatThrownBy(agent().ephemeral(true).build()::open).hasMessageContaining("ephemeral");
    assertThatIllegalArgumentException().isThrownBy(() -> agent().allowCommand("mvn test"));
  }
}
