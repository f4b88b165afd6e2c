package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.spi.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launcher at the kernel's real limits on threads and descriptors, and on a full disk. */
@Tag("containment")
class ShortageTest {
  /** The limit on threads counts all of a user's, so this is a user with no others. */
  private static final List<String> AS_USER =
      List.of("setpriv", "--reuid=54321", "--regid=54321", "--clear-groups");

  private static final int PLENTY = 1000;
  private static final Command WAITING = PosixLauncherTest.sh("echo up; read x").build();

  @TempDir Path folder;
  private Arena arena;

  /** By prlimit's name, with the folder of /proc that counts what is in use. */
  enum Limit {
    THREADS("--nproc", "task"),
    DESCRIPTORS("--nofile", "fd");

    final String option;
    final String counted;

    Limit(String option, String counted) {
      this.option = option;
      this.counted = counted;
    }
  }

  @BeforeEach
  void enterArena() throws Exception {
    arena = new Arena(folder);
  }

  /** One more to spare each time, so that each step of a JVM's first launch fails in turn. */
  @ParameterizedTest
  @CsvSource({"LOCAL,THREADS", "LOCAL,DESCRIPTORS", "NO_JNA,THREADS", "NO_JNA,DESCRIPTORS"})
  void aFirstLaunchThatFailsLeavesNothingAndSpoilsNoLaterOne(Mode mode, Limit limit)
      throws Exception {
    int spare = 0;
    for (boolean started = false; !started; spare++) {
      try (HostJvm host = host(mode)) {
        started = tryWith(host, limit, spare);
        assertThat(wholeRun(host)).as(spare + " to spare").isEqualTo(mode.evidence().name());
      }
    }
    assertThat(spare).as("launches tried").isGreaterThan(1);
  }

  @ParameterizedTest
  @CsvSource({"LOCAL,THREADS", "LOCAL,DESCRIPTORS", "NO_PERL,THREADS", "NO_JNA,THREADS"})
  void aLaterLaunchThatFailsLeavesNothing(Mode mode, Limit limit) throws Exception {
    try (HostJvm host = host(mode)) {
      wholeRun(host);
      Observe.until("the launcher is idle", () -> threadsOf(host).noneMatch(this::isLaunchers));
      int spare = 0;
      while (!tryWith(host, limit, spare)) {
        spare++;
      }
      assertThat(spare).isPositive();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "LOCAL,THREADS,finish",
    "LOCAL,THREADS,cancel",
    "LOCAL,DESCRIPTORS,cancel",
    "NO_PERL,THREADS,finish",
    "NO_JNA,THREADS,cancel"
  })
  void aRunEndsWithNothingToSpare(Mode mode, Limit limit, String ending) throws Exception {
    try (HostJvm host = host(mode)) {
      host.start(WAITING);
      assertThat(host.order("read")).isEqualTo("up");
      set(host, limit, limit == Limit.THREADS ? 1 : 4);

      assertThat(host.order(ending)).startsWith(mode.evidence().name());

      assertNothingLeft(host);
      set(host, limit, PLENTY);
    }
  }

  @Test
  void aDiskThatWasFullOnceWeakensNoLaterRun() throws Exception {
    String disk = Files.createDirectory(folder.resolve("jna")).toString();
    run(List.of("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk));
    try (HostJvm host = host(Mode.LOCAL)) {
      Path filler = Files.write(Path.of(disk, "filler"), new byte[1 << 20]);
      assertThat(wholeRun(host)).isEqualTo("SWEPT");

      Files.delete(filler);

      assertThat(wholeRun(host)).isEqualTo("CONFIRMED");
    } finally {
      run(List.of("umount", disk));
    }
  }

  private HostJvm host(Mode mode) throws Exception {
    HostJvm host = new HostJvm(mode, folder, AS_USER);
    assertThat(host.order("ready")).isEqualTo("ready");
    return host;
  }

  /** Says whether the program started. Either way the limit is lifted, and nothing is left. */
  private boolean tryWith(HostJvm host, Limit limit, int spare) throws Exception {
    assertThat(spare).isLessThan(40);
    Path inUse = Path.of("/proc/" + host.process.pid(), limit.counted);
    set(host, limit, Observe.names(inUse).size() + spare);
    String answer = host.start(WAITING);
    boolean started = answer.matches("\\d+");
    if (started) {
      set(host, limit, PLENTY);
      host.order("kill");
    } else {
      assertThat(answer)
          .containsPattern("native thread|open files|temporarily unavailable|spawn helper");
    }
    assertNothingLeft(host);
    set(host, limit, PLENTY);
    return started;
  }

  private void assertNothingLeft(HostJvm host) throws Exception {
    assertThat(host.temporary).isEmptyDirectory();
    Observe.until(
        "no process is left", () -> arena.survivors(Set.of(host.process.pid())).isEmpty());
  }

  /** Returns the evidence. */
  private static String wholeRun(HostJvm host) throws Exception {
    assertThat(host.start(WAITING)).matches("\\d+");
    return host.order("finish").split("\\W", 2)[0];
  }

  private static Stream<Path> threadsOf(HostJvm host) {
    Path threads = Path.of("/proc/" + host.process.pid(), "task");
    return Observe.names(threads).stream().map(threads::resolve);
  }

  private boolean isLaunchers(Path thread) {
    try {
      return Files.readString(thread.resolve("comm")).startsWith("agentcli");
    } catch (IOException ended) {
      return false;
    }
  }

  private static void set(HostJvm host, Limit limit, int value) throws Exception {
    List<String> command = new ArrayList<>(AS_USER);
    command.addAll(
        List.of("prlimit", "--pid=" + host.process.pid(), limit.option + "=" + value + ":"));
    run(command);
  }

  private static void run(List<String> command) throws Exception {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = String.join("\n", process.inputReader().lines().toList());
    assertThat(process.waitFor()).as(output).isZero();
  }
}
