package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One holder for each session and writable directory. */
class HoldTest {
  private final Puppet.Launcher launcher = new Puppet.Launcher();
  @TempDir Path directory;

  private Agent.Builder writer() {
    return Agent.builder(Puppet.engine().build())
        .launcher(launcher)
        .directory(directory)
        .access(Access.WORKSPACE_WRITE);
  }

  @AfterEach
  void nothingStaysHeld() {
    assertThat(Hold.all()).isEmpty();
  }

  @Test
  void aWritableDirectoryHasOneHolderByAnyNameAndAtAnyDepth(@TempDir Path elsewhere)
      throws Exception {
    Path inner = Files.createDirectory(directory.resolve("inner"));
    Agent agent = writer().build();
    try (Turn first = agent.in(inner).start("question")) {
      assertThat(Hold.all()).flatMap(Hold::directories).containsExactly(inner.toRealPath());
      for (Path same :
          List.of(
              directory,
              inner.resolve("../inner"),
              Files.createDirectory(inner.resolve("deep")),
              Files.createSymbolicLink(elsewhere.resolve("link"), inner))) {
        assertThatThrownBy(() -> agent.in(same).start("question"))
            .isInstanceOf(BusyException.class)
            .hasMessageContaining("inner");
      }
      assertThatThrownBy(
              () -> writer().directory(elsewhere).extraDirectory(inner).build().start("question"))
          .isInstanceOf(BusyException.class);
      writer().access(Access.READ_ONLY).build().start("question").close();
      agent.in(Files.createDirectory(directory.resolve("inner2"))).start("question").close();
    }
  }

  @Test
  void aSessionIsHeldFromTheMomentItIsNamed() throws Exception {
    Agent reader = writer().access(Access.READ_ONLY).build();
    Prompt resume = Prompt.of("go on").resuming(Session.of("acme", "s1"));
    try (Turn first = reader.start("question")) {
      launcher.next().prints("start", "id", "s1");
      first.events().iterator().next();
      assertThatThrownBy(() -> reader.start(resume))
          .isInstanceOf(BusyException.class)
          .hasMessageContaining("session");
    }
    try (Turn resumed = reader.start(resume)) {
      assertThatThrownBy(() -> reader.start(resume)).isInstanceOf(BusyException.class);
    }
  }

  @Test
  void aSecondTurnWaitsAsLongAsItAskedTo() throws Exception {
    Turn first = writer().build().start("question");
    Puppet cli = launcher.next();
    assertThatThrownBy(() -> writer().waitWhenBusy(Duration.ofMillis(50)).build().start("question"))
        .isInstanceOf(BusyException.class);
    Agent patient = writer().waitWhenBusy(Duration.ofMinutes(1)).build();
    assertThat(patient.toBuilder().timeout(Duration.ofMillis(50)).build().run("question").outcome())
        .isEqualTo(Outcome.TIMED_OUT);

    CompletableFuture<Turn> second = CompletableFuture.supplyAsync(() -> patient.start("question"));
    cli.finishes();
    launcher.next().finishes();
    assertThat(first.result().isCompleted() && second.get().result().isCompleted()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void survivorsKeepTheDirectoryUntilTheyAreGoneOrItIsReleased(boolean gone) throws Exception {
    Agent agent = writer().build();
    Turn turn = agent.start("question");
    Puppet cli = launcher.next();
    cli.cleanup = Cleanup.unconfirmed(List.of(77L), "not ours to kill");
    cli.finishes();

    assertThat(turn.result().cleanup().isClean()).isFalse();
    assertThatThrownBy(() -> agent.start("question"))
        .isInstanceOf(BusyException.class)
        .hasMessageContainingAll("77", "not ours to kill");
    assertThat(Hold.all())
        .singleElement()
        .satisfies(hold -> assertThat(hold.cleanup()).hasValue(cli.cleanup));
    if (gone) {
      cli.cleanup = Cleanup.swept("gone");
    } else {
      Hold.all().get(0).release();
    }
    agent.start("question").close();
  }

  @Test
  void waitersAreServedInTheOrderOfTheirComing() throws Exception {
    Agent patient = writer().waitWhenBusy(Duration.ofMinutes(1)).build();
    Turn first = patient.start("first");
    Puppet holder = launcher.next();
    List<Thread> waiters = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      String prompt = "waiter " + i;
      Thread waiter = new Thread(() -> patient.run(prompt));
      waiter.start();
      waiters.add(waiter);
      while (Stream.of(waiter.getStackTrace())
          .noneMatch(frame -> frame.getMethodName().equals("await"))) {
        Thread.onSpinWait();
      }
    }
    for (int i = 0; i < 5; i++) {
      holder.finishes();
      holder = launcher.next();
      assertThat(holder.received.take()).isEqualTo("waiter " + i);
    }
    holder.finishes();
    first.close();
    for (Thread waiter : waiters) {
      waiter.join();
    }
  }

  @Test
  void aConversationStaysInTheDirectoryThatItHoldsWhenALinkMoves() throws Exception {
    Path held = Files.createDirectory(directory.resolve("held")).toRealPath();
    Path other = Files.createDirectory(directory.resolve("other"));
    Path link = Files.createSymbolicLink(directory.resolve("link"), held);
    try (Conversation chat = writer().directory(link).build().open()) {
      Files.delete(link);
      Files.createSymbolicLink(link, other);
      chat.start("question").close();
      assertThat(launcher.next().command.directory()).hasValue(held);

      Files.delete(held);
      Files.createSymbolicLink(held, other);
      assertThatThrownBy(() -> chat.start("question")).hasMessageContaining("replaced by a link");
    }
  }

  @Test
  void whatAProbeLeftRunningKeepsTheHold() throws Exception {
    launcher.whenLaunching =
        probe -> {
          probe.cleanup = Cleanup.unconfirmed(List.of(77L), "not ours to kill");
          probe.stdout.write("1.0\n");
          probe.exits(0);
        };
    Agent agent =
        Agent.builder(Puppet.engine().version("--version").build())
            .launcher(launcher)
            .directory(directory)
            .access(Access.WORKSPACE_WRITE)
            .build();

    assertThatThrownBy(() -> agent.start("question"))
        .isInstanceOf(BusyException.class)
        .hasMessageContaining("77");
    assertThat(Hold.all()).hasSize(1);
    launcher.next().cleanup = Cleanup.confirmed();
  }
}
