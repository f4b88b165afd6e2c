package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Cleanup;
import dev.agentcli.Cleanup.Evidence;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.posix.JdkChild;
import dev.agentcli.process.posix.NativeSpawner;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The launcher claims no more than it knows, and kills no more than it started. */
@Tag("containment")
class EvidenceTest {
  private static final Path LAST_PID = Path.of("/proc/sys/kernel/ns_last_pid");

  @TempDir Path folder;
  private Arena arena;

  @BeforeEach
  void enterArena() throws Exception {
    arena = new Arena(folder);
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "NO_PERL"})
  void aHopperAmongManyProcessesIsNeverFalselyReportedGone(Mode mode) throws Exception {
    Command crowd =
        PosixLauncherTest.sh("for i in $(seq 100); do sleep 300 & done; echo ready; wait").build();
    try (RunningProcess others = Mode.LOCAL.launcher().launch(crowd)) {
      assertThat(Observe.line(others.stdout())).isEqualTo("ready");
      for (int run = 0; run < 200; run++) {
        try (RunningProcess process = escape(mode, "hopper")) {
          assertThat(arena.hopperLives()).isTrue();
          assertThat(process.stop(Duration.ZERO).evidence()).isEqualTo(mode.evidence());
          assertThat(arena.hopperLives()).as("run " + run).isFalse();
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "NO_PERL", "NO_JNA", "PORTABLE"})
  void aStrangerWithTheProgramsIdIsSpared(Mode mode) throws Exception {
    // A new thread of this JVM can take the id and keep it, and then another program is needed.
    for (int program = 0; program < 20; program++) {
      try (RunningProcess process =
          mode.launcher().launch(PosixLauncherTest.sh("exit 0").build())) {
        process.onExit().get();
        Child stranger = sessionLeaderWithId(process.pid()).orElse(null);
        if (stranger == null) {
          continue;
        }
        try {
          long child = Long.parseLong(Observe.line(stranger.pipes().stdout().input()));

          assertThat(process.stop(Duration.ofSeconds(1)).evidence()).isEqualTo(mode.evidence());

          assertThat(List.of(stranger.pid(), child)).allMatch(Observe::isAlive);
          return;
        } finally {
          ProcessHandle.of(stranger.pid()).stream()
              .flatMap(ProcessHandle::descendants)
              .forEach(ProcessHandle::destroyForcibly);
          stranger.pipes().close();
          stranger.watch().get();
        }
      }
    }
    throw new AssertionError("No id could be reused");
  }

  /** The JDK tells two processes of one id apart by their start, which it knows only to 10 ms. */
  @Test
  void aStrangerThatStartedInTheSameClockTickIsSpared() throws Exception {
    int reused = 0;
    for (int round = 0; round < 100; round++) {
      JdkChild child = JdkChild.spawn(Invocation.tool(Path.of("/bin/true"), List.of()));
      child.process().waitFor();
      Files.writeString(LAST_PID, Long.toString(child.pid() - 1));
      Child stranger = outsideTheJdk("/bin/cat");
      reused += stranger.pid() == child.pid() ? 1 : 0;

      child.terminate();
      child.kill();

      stranger.pipes().close();
      assertThat(stranger.watch().get()).isEqualTo(ExitStatus.exited(0));
    }
    assertThat(reused).isPositive();
  }

  private static Optional<Child> sessionLeaderWithId(long pid) throws Exception {
    for (int attempt = 0; attempt < 20; attempt++) {
      Files.writeString(LAST_PID, Long.toString(pid - 1));
      Child stranger = outsideTheJdk("/bin/sh", "-c", "read go; sleep 300 & echo $!; wait");
      if (stranger.pid() == pid) {
        stranger.pipes().stdin().output().write('\n');
        return Optional.of(stranger);
      }
      stranger.discard();
      stranger.watch().get();
    }
    return Optional.empty();
  }

  /**
   * In a session of its own. The JDK could take it for the last child of that id, and never collect
   * it.
   */
  private static Child outsideTheJdk(String program, String... arguments) throws IOException {
    return NativeSpawner.load().spawn(Invocation.tool(Path.of(program), List.of(arguments)));
  }

  @Test
  void withNoReaperAWipedMarkIsReportedUntilItsProcessHasGone() throws Exception {
    Arena.Escapee wiper = arena.escapee("mark-wiper");
    // The tracker might see it leave the run, so it is started outside, where it looks the same.
    try (RunningProcess process =
            Mode.NO_PERL.launcher().launch(PosixLauncherTest.sh("read x").build());
        RunningProcess outside = Mode.LOCAL.launcher().launch(wiper.command())) {
      wiper.awaitEscape();

      Cleanup cleanup = process.stop(Duration.ZERO);
      assertThat(cleanup.evidence()).isEqualTo(Evidence.UNCONFIRMED);
      assertThat(cleanup.pids()).singleElement().matches(Observe::isAlive);

      outside.close();
      process.close();
      assertThat(process.stop(Duration.ZERO).evidence()).isEqualTo(Evidence.SWEPT);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "NO_PERL"})
  void aProcessThatMayNotBeKilledIsReportedUntilItHasGone(Mode mode) throws Exception {
    // Without this capability, root may not signal another user's process.
    try (HostJvm host = new HostJvm(mode, folder, List.of("setpriv", "--bounding-set=-kill"))) {
      Arena.Escapee escapee = arena.escapee("other-user");
      host.start(escapee.command());
      escapee.awaitEscape();

      Matcher report =
          Pattern.compile("UNCONFIRMED \\[(\\d+)]: .*may not kill.*").matcher(host.order("drain"));
      assertThat(report.matches()).as("%s", report).isTrue();
      long survivor = Long.parseLong(report.group(1));
      assertThat(host.temporary).isEmptyDirectory();
      assertThat(host.order("kill")).startsWith("UNCONFIRMED [" + survivor + "]");

      assertThat(ProcessHandle.of(survivor).orElseThrow().destroyForcibly()).isTrue();
      Observe.until("it has gone", () -> !Observe.isAlive(survivor));
      assertThat(host.order("kill")).isEqualTo(mode.evidence().name());
    }
  }

  @Test
  void withNoToolsAProgramIsMarkedByTheTimeItGetsInput() throws Exception {
    Arena.Escapee escapee = arena.escapee("bare-daemon");
    Command gated =
        PosixLauncherTest.sh("read go; exec sh \"$@\"")
            .arguments("sh")
            .arguments(escapee.command().arguments())
            .build();
    try (RunningProcess process = Mode.NO_TOOLS.launcher().launch(gated)) {
      process.stdin().write('\n');
      escapee.awaitEscape();

      assertThat(process.stop(Duration.ZERO).evidence()).isEqualTo(Evidence.SWEPT);
      assertThat(arena.survivors(Set.of())).isEmpty();
    }
  }

  @Test
  void aStoppedReaperStillConfirms() throws Exception {
    try (RunningProcess process = escape(Mode.LOCAL, "reaper-stopper")) {
      assertThat(process.stop(Duration.ZERO)).isEqualTo(Cleanup.confirmed());
      assertThat(arena.survivors(Set.of())).isEmpty();
    }
  }

  @Test
  void aStoppedReaperLeavesNothingWhenTheJvmIsKilled() throws Exception {
    try (HostJvm host = new HostJvm(Mode.LOCAL, folder)) {
      Arena.Escapee escapee = arena.escapee("reaper-stopper");
      host.start(escapee.command());
      escapee.awaitEscape();

      host.kill();

      Observe.until("nothing is left", () -> arena.processes().isEmpty());
    }
  }

  @Test
  void aProgramThatKilledItsReaperEndsWithAnUnknownStatus() throws Exception {
    try (RunningProcess process = escape(Mode.LOCAL, "reaper-killer")) {
      assertThat(process.onExit()).isNotDone();
      process.stdin().close();

      assertThat(process.onExit().get()).isEqualTo(ExitStatus.unknown());
      assertThat(process.stop(Duration.ZERO).reason()).contains("reaper was killed");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"/bin/false", "/absent/perl"})
  void aPerlThatDoesNotWorkOnlyLowersTheEvidence(String perl) throws Exception {
    Platform platform =
        new PosixPlatform(
            true,
            Optional.of(NativeSpawner.load()),
            name -> Optional.of(Path.of(perl)).filter(any -> name.equals("perl")));
    try (RunningProcess process =
        new LocalLauncher(new Runs(platform)).launch(PosixLauncherTest.sh("exit 4").build())) {
      assertThat(process.onExit().get()).isEqualTo(ExitStatus.exited(4));
      assertThat(process.stop(Duration.ZERO).evidence()).isEqualTo(Evidence.SWEPT);
    }
  }

  @Test
  void withTheProcOfAnotherNamespaceNothingIsGuessed() throws Exception {
    List<String> foreignProc = List.of("unshare", "--pid", "--fork", "--kill-child");
    try (HostJvm held = new HostJvm(Mode.LOCAL, folder, foreignProc);
        HostJvm swept = new HostJvm(Mode.NO_PERL, folder, foreignProc)) {
      Command command = PosixLauncherTest.sh("sleep 300 & wait").build();
      held.start(command);
      swept.start(command);

      assertThat(held.order("kill")).isEqualTo("CONFIRMED");
      assertThat(swept.order("kill")).startsWith("UNCONFIRMED").contains("PID namespace");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void trackingFindsAProcessThatLaterLosesEveryTie(boolean jvmKilled) throws Exception {
    try (HostJvm host = new HostJvm(Mode.PORTABLE, folder)) {
      Arena.Escapee escapee = arena.escapee("late-leaver");
      host.start(escapee.command());
      escapee.awaitEscape();
      awaitLooksOfTheTracker(host);
      Files.createFile(escapee.folder().resolve("leave"));
      Observe.until("its parent has gone", () -> Files.exists(escapee.folder().resolve("left")));

      if (jvmKilled) {
        host.kill();
        Observe.until("nothing is left", () -> arena.processes().isEmpty());
      } else {
        assertThat(host.order("finish")).isEqualTo("SWEPT");
        assertThat(arena.survivors(Set.of(host.process.pid()))).isEmpty();
      }
    }
  }

  /** When the third ps is seen, the second began after this call and has been taken in. */
  private static void awaitLooksOfTheTracker(HostJvm host) throws Exception {
    Set<Long> seen = new HashSet<>();
    Observe.until(
        "the tracker has looked",
        () -> {
          host.process
              .children()
              .map(ProcessHandle::pid)
              .filter(pid -> Arena.commandLine(pid).startsWith("/bin/ps"))
              .forEach(seen::add);
          return seen.size() >= 3;
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"LOCAL", "NO_PERL"})
  void aLauncherWorksInsideARunAndEndsWithIt(Mode mode) throws Exception {
    List<String> inner = HostJvm.command(mode, Files.createDirectory(folder.resolve("inner")));
    Command command =
        Command.builder(Path.of(inner.get(0))).arguments(inner.subList(1, inner.size())).build();
    try (RunningProcess outer = mode.launcher().launch(command)) {
      escapeInside(outer, "bare-daemon");
      outer.stdin().write("cancel\n".getBytes(UTF_8));
      assertThat(Observe.line(outer.stdout())).isEqualTo(mode.evidence().name());
      assertThat(arena.processes())
          .map(Arena::commandLine)
          .noneMatch(line -> line.contains("/ready"));
      escapeInside(outer, "bare-daemon");

      assertThat(outer.stop(Duration.ZERO).evidence()).isEqualTo(mode.evidence());

      assertThat(arena.survivors(Set.of())).isEmpty();
    }
  }

  private void escapeInside(RunningProcess host, String name) throws Exception {
    Arena.Escapee escapee = arena.escapee(name);
    host.stdin().write((HostJvm.startOrder(escapee.command()) + "\n").getBytes(UTF_8));
    assertThat(Observe.line(host.stdout())).containsOnlyDigits();
    escapee.awaitEscape();
  }

  private RunningProcess escape(Mode mode, String name) throws Exception {
    Arena.Escapee escapee = arena.escapee(name);
    RunningProcess process = mode.launcher().launch(escapee.command());
    escapee.awaitEscape();
    return process;
  }
}
