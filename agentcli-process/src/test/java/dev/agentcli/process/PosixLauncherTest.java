package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.agentcli.Cleanup;
import dev.agentcli.Cleanup.Evidence;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import java.io.FileInputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** Signals, descriptors and locales. */
@DisabledOnOs(OS.WINDOWS)
@Tag("launcher")
@ParameterizedClass
@MethodSource("dev.agentcli.process.Mode#selected")
class PosixLauncherTest {
  @Parameter Mode mode;
  @TempDir Path folder;

  static Command.Builder sh(String script) {
    return Command.builder(Path.of("/bin/sh")).arguments("-c", script);
  }

  /** Where ProcessBuilder starts the program, with the JDK's limits. */
  private boolean startedByJdk() {
    return mode == Mode.NO_JNA || (mode == Mode.OLD_LIBC && mode.evidence() == Evidence.SWEPT);
  }

  @Test
  void aSignalIsNoExitCode() throws Exception {
    try (RunningProcess process = mode.launcher().launch(sh("kill -KILL $$").build())) {
      assertThat(process.onExit().get())
          .isEqualTo(startedByJdk() ? ExitStatus.exited(137) : ExitStatus.signalled(9));
    }
  }

  @Test
  void aFileThatCannotBeExecutedIsNoExitCode() throws Exception {
    Path file = Files.writeString(folder.resolve("program"), "#!/absent/interpreter\n");
    Command command = Command.builder(file).build();
    assertThatIOException()
        .isThrownBy(() -> mode.launcher().launch(command))
        .withMessageContaining("Permission denied");

    assertThat(file.toFile().setExecutable(true)).isTrue();
    assertThatIOException()
        .isThrownBy(() -> mode.launcher().launch(command))
        .withMessageContaining("No such file");

    if (!startedByJdk()) {
      Files.writeString(file, "exit 0\n");
      assertThatIOException()
          .isThrownBy(() -> mode.launcher().launch(command))
          .withMessageContaining("format error");
    }
  }

  @Test
  void theProgramIsAskedFirstAndMayFinishSpeaking() throws Exception {
    Command command = sh("trap 'echo saved; exit 3' TERM; echo ready; sleep 100 & wait").build();
    try (RunningProcess process = mode.launcher().launch(command)) {
      assertThat(Observe.line(process.stdout())).isEqualTo("ready");

      assertThat(process.stop(Duration.ofSeconds(Long.MAX_VALUE)).evidence())
          .isEqualTo(mode.evidence());

      assertThat(process.onExit()).isCompletedWithValue(ExitStatus.exited(3));
      assertThat(process.stdout()).hasContent("saved");
    }
  }

  @Test
  void closingCutsAnotherThreadsGraceShort() throws Exception {
    Command command =
        sh("trap 'echo asked' TERM; echo ready; while :; do sleep 100 & wait; done").build();
    RunningProcess process = mode.launcher().launch(command);
    assertThat(Observe.line(process.stdout())).isEqualTo("ready");
    CompletableFuture<Cleanup> patient = Observe.inThread(() -> process.stop(Duration.ofDays(1)));
    assertThat(Observe.line(process.stdout())).isEqualTo("asked");

    process.close();

    assertThat(patient.get().evidence()).isEqualTo(mode.evidence());
  }

  @Test
  void textBeyondAsciiSurvivesTheCLocaleOrIsRefused() throws Exception {
    List<String> prefix =
        List.of(
            "/bin/sh",
            "-c",
            "export LC_ALL=C INHERITED=\"$(printf '\\303\\274')\"; exec \"$@\"",
            "sh");
    try (HostJvm host = new HostJvm(mode, folder, prefix)) {
      host.start(sh("echo \"$INHERITED\"").build());
      assertThat(host.order("read")).isEqualTo("ü");

      String started = host.start(sh("echo \"$0\"").arguments("é日本😀").build());
      if (startedByJdk()) {
        assertThat(started).contains("UTF-8 locale");
      } else {
        assertThat(host.order("read")).isEqualTo("é日本😀");
      }
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theProgramInheritsNoDescriptor() throws Exception {
    try (InputStream open = new FileInputStream("/dev/null");
        RunningProcess other = mode.launcher().launch(sh("read x").build())) {
      assertThat(Observe.output(mode.launcher(), sh("ls /proc/$$/fd; true")))
          .isEqualTo("0\n1\n2\n");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theProgramStartsWithNoSignalBlockedOrIgnored() throws Exception {
    Command.Builder status = Command.builder(Path.of("/bin/cat")).arguments("/proc/self/status");
    Matcher masks =
        Pattern.compile("SigBlk:\t\\w{8}(\\w+)\nSigIgn:\t\\w{8}(\\w+)")
            .matcher(Observe.output(mode.launcher(), status));

    assertThat(masks.find()).isTrue();
    if (!startedByJdk()) {
      // Signals from 32 up are the C library's own.
      assertThat(
              (Long.parseLong(masks.group(1), 16) | Long.parseLong(masks.group(2), 16))
                  & 0x7fffffff)
          .isZero();
    }
  }

  @Test
  void removingThePrivateFolderFollowsNoLinkAndIgnoresPermissions() throws Exception {
    Path kept = Files.createFile(folder.resolve("kept"));
    String script =
        "ln -s \"$0\" link && mkdir locked && touch locked/file && chmod 0 locked && printf %s \"$PWD\"";

    String directory = Observe.output(mode.launcher(), sh(script).arguments(folder.toString()));

    assertThat(Path.of(directory)).doesNotExist();
    assertThat(kept).exists();
  }
}
