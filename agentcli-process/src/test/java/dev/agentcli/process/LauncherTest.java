package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Platform;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract of a launcher, on every system and in every mode. */
@Tag("launcher")
@ParameterizedClass
@MethodSource("modes")
class LauncherTest {
  @Parameter Mode mode;
  @TempDir Path folder;

  /** The two left out differ only in how a program is started, which PosixLauncherTest covers. */
  static Stream<Mode> modes() {
    return Mode.selected().stream().filter(mode -> mode != Mode.OLD_LIBC && mode != Mode.NO_TOOLS);
  }

  @Test
  void argumentsArriveIntact() throws Exception {
    List<String> arguments =
        List.of(
            "",
            "a b",
            "\"",
            "{\"k\":\"v w\"}",
            "a&ver|ver^",
            "%OS%",
            "$HOME",
            "one\ntwo",
            "end\\",
            "a b\\\\",
            "\\\"",
            "-x");

    assertThat(output(Puppet.command("print").arguments(arguments)).split("\0", -1))
        .containsExactlyElementsOf(arguments);
  }

  @Test
  void variablesAreInheritedSetAndUnset() throws Exception {
    Command.Builder command =
        Puppet.command("variables", "PATH", "a.b-c", "PERL5OPT")
            .variable("a.b-c", "x=y z")
            .variable("PERL5OPT", "-MAbsent");

    assertThat(output(command)).isEqualTo("[" + System.getenv("PATH") + ", x=y z, -MAbsent]");
    assertThat(output(command.unsetVariable("PATH"))).isEqualTo("[null, x=y z, -MAbsent]");
    assertThat(output(Puppet.command("variables", "PATH").inheritEnvironment(false)))
        .isEqualTo("[null]");
  }

  @Test
  void itRunsInTheGivenDirectoryOrInAnEmptyPrivateOne() throws Exception {
    Path given = Files.createDirectory(folder.resolve("a b")).toRealPath();
    assertThat(output(Puppet.command("directory").directory(given))).isEqualTo(given + "\0" + 0);

    String[] own = output(Puppet.command("directory")).split("\0", -1);
    assertThat(own[1]).isEqualTo("0");
    assertThat(Path.of(own[0]).getParent()).doesNotExist();
  }

  @Test
  void aPrivateFileMayBeInFoldersAndNeverAboveThem() throws Exception {
    Command.Builder command =
        Puppet.command("file", Command.pathOf("a") + "/.b/c.md").privateFile("a/.b/c.md", "text");
    try (RunningProcess process = mode.launcher().launch(command.build())) {
      Observe.line(process.stdout());
      assertThat(process.stdout()).hasContent("text");
    }
    assertThatThrownBy(() -> command.privateFile("a/../../c.md", ""))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aPrivateFileLastsUntilTheStop() throws Exception {
    Command command =
        Puppet.command("file", Command.pathOf("a.json")).privateFile("a.json", "é日本").build();
    try (RunningProcess process = mode.launcher().launch(command)) {
      Path file = Path.of(Observe.line(process.stdout()));
      assertThat(process.stdout()).hasBinaryContent("é日本".getBytes(UTF_8));
      if (Platform.WINDOWS) {
        AclFileAttributeView acl =
            Files.getFileAttributeView(file.getParent(), AclFileAttributeView.class);
        // Wine adds an entry for the system itself to every list.
        assertThat(acl.getAcl())
            .map(AclEntry::principal)
            .filteredOn(user -> !user.getName().endsWith("\\SYSTEM"))
            .containsOnly(acl.getOwner());
      } else {
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
            .isEqualTo("rw-------");
      }

      process.stop(Duration.ZERO);

      assertThat(file.getParent()).doesNotExist();
    }
  }

  @Test
  void megabytesPassBothWays() throws Exception {
    byte[] bytes = new byte[3_000_000];
    new Random(1).nextBytes(bytes);
    try (RunningProcess process = mode.launcher().launch(Puppet.command("copy").build())) {
      CompletableFuture<byte[]> copy = Observe.inThread(process.stdout()::readAllBytes);
      process.stdin().write(bytes);
      process.stdin().close();

      assertThat(copy.get()).isEqualTo(bytes);
    }
  }

  @Test
  void theExitCodeAndTheOutputOutlastTheStop() throws Exception {
    try (RunningProcess process = mode.launcher().launch(Puppet.command("exit", "137").build())) {
      assertThat(process.onExit().get()).isEqualTo(ExitStatus.exited(137));
      assertThat(process.stop(Duration.ofDays(1)).evidence()).isEqualTo(mode.evidence());
      assertThat(process.stderr()).hasContent("farewell");
    }
  }

  @Test
  void aFailedStartNamesItsCauseAndLeavesNothing() throws Exception {
    Path absent = folder.resolve("absent");
    assertThatIOException()
        .isThrownBy(() -> mode.launcher().launch(Puppet.command("copy").directory(absent).build()))
        .withMessageContaining(absent + " is not a directory");

    try (HostJvm host = new HostJvm(mode, folder)) {
      assertThat(host.start(Command.builder(absent).build()))
          .contains(absent.toString())
          .containsIgnoringCase("no such file");
      assertThat(host.temporary).isEmptyDirectory();
    }
  }

  @Test
  void anOrphanThatHoldsThePipesDelaysNoExitAndIsKilled() throws Exception {
    try (RunningProcess process = mode.launcher().launch(Puppet.command("parent").build());
        RunningProcess other = mode.launcher().launch(Puppet.command("stay").build())) {
      CompletableFuture<byte[]> stderr = Observe.inThread(process.stderr()::readAllBytes);
      long orphan = Long.parseLong(Observe.line(process.stdout()));
      assertThat(process.onExit().get().isSuccess()).isTrue();
      assertThat(Observe.isAlive(orphan)).isTrue();

      Cleanup cleanup = process.stop(Duration.ZERO);

      assertThat(cleanup.evidence()).isEqualTo(mode.evidence());
      assertThat(Observe.isAlive(orphan)).isFalse();
      assertThat(stderr.get()).isEmpty();
      assertThat(Observe.isAlive(other.pid())).isTrue();
      assertThat(process.stop(Duration.ofDays(1))).isEqualTo(cleanup);
    }
  }

  @Test
  void aStopFreesABlockedWriterAndKeepsAnInterrupt() throws Exception {
    try (RunningProcess process = mode.launcher().launch(Puppet.command("stay").build())) {
      CompletableFuture<Object> writer =
          Observe.inThread(
              () -> {
                process.stdin().write(new byte[5_000_000]);
                return "written";
              });
      assertThat(Observe.line(process.stdout())).isEqualTo("ready");

      Thread.currentThread().interrupt();
      Cleanup cleanup = process.stop(Duration.ofMillis(50));

      assertThat(Thread.interrupted()).isTrue();
      assertThat(cleanup.evidence()).isEqualTo(mode.evidence());
      assertThat(process.onExit()).isDone();
      assertThatThrownBy(writer::get).hasCauseInstanceOf(IOException.class);
    }
  }

  @Test
  void closingAStreamFreesItsReaderWhileTheProgramRuns() throws Exception {
    try (RunningProcess process = mode.launcher().launch(Puppet.command("stay").build())) {
      CompletableFuture<byte[]> reader = Observe.inThread(process.stderr()::readAllBytes);
      assertThat(Observe.line(process.stdout())).isEqualTo("ready");

      process.stderr().close();

      assertThatThrownBy(reader::get).hasCauseInstanceOf(IOException.class);
      assertThat(process.onExit()).isNotDone();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nothingOutlivesTheJvm(boolean killed) throws Exception {
    try (HostJvm host = new HostJvm(mode, folder)) {
      long program = Long.parseLong(host.start(Puppet.command("parent", "stay").build()));
      long child = Long.parseLong(host.order("read"));
      assertThat(host.temporary).isNotEmptyDirectory();
      List<Long> all = host.process.descendants().map(ProcessHandle::pid).toList();
      assertThat(all).contains(program, child);

      if (killed) {
        host.kill();
      } else {
        host.shutDown();
        assertThat(host.temporary).isEmptyDirectory();
        assertThat(List.of(program, child)).noneMatch(Observe::isAlive);
      }

      Observe.until("the watchdog has gone too", () -> all.stream().noneMatch(Observe::isAlive));
      assertThat(host.temporary).isEmptyDirectory();
    }
  }

  private String output(Command.Builder command) throws Exception {
    return Observe.output(mode.launcher(), command);
  }
}
