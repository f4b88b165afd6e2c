package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.LauncherSession;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The remote launchers, with a script for a client and this machine for the far side. */
@EnabledOnOs(OS.LINUX)
class FarSideTest {
  private static final String SUPERVISOR = "for last; do :; done; exec perl -e \"$last\"";

  @TempDir Path folder;

  private ProcessLauncher container(String client, Path login) throws IOException {
    Path program = Files.writeString(folder.resolve("podman"), "#!/bin/sh\n" + client + "\n");
    assertThat(program.toFile().setExecutable(true)).isTrue();
    return Launchers.container("image")
        .client(program)
        .home(folder.resolve("home"))
        .mountWritable(login, Path.of("/home/agent/.local/share/cli"))
        .build();
  }

  private LauncherSession session(String client) throws IOException {
    LauncherSession session =
        container("[ $1 = rm ] && exit; " + client, folder).session().orElseThrow();
    session.use(List.of(folder), true);
    return session;
  }

  @ParameterizedTest
  @ValueSource(strings = {"-oX", "a b", "$(id)", "a`id`", "a;b", "me@-oX", "ssh://-oX"})
  void refusesAHostThatIsAFlagOrShellText(String host) {
    assertThatIllegalArgumentException().isThrownBy(() -> Launchers.ssh(host));
  }

  @ParameterizedTest
  @ValueSource(strings = {"build-1", "me@a.example", "ssh://me@[::1]:22", "fe80::1%eth0"})
  void takesAHostInItsUsualForms(String host) {
    assertThat(Launchers.ssh(host).build().toString()).endsWith(host);
  }

  @Test
  void makesNoFolderThroughALinkInTheHome() throws IOException {
    Path outside = Files.createDirectory(folder.resolve("outside"));
    Files.createSymbolicLink(
        Files.createDirectory(folder.resolve("home")).resolve(".local"), outside);

    assertThatThrownBy(container("exit 1", folder).machine()::home)
        .hasMessageContaining(".local is a link");
    assertThat(outside).isEmptyDirectory();
  }

  @Test
  void endsALinkWhoseGreetingIsBroken() throws IOException {
    LauncherSession session =
        session(
            "exec perl -e '$| = 1; while (<STDIN>) { print \"\\nagentcli-link-1\\n\","
                + " pack q{N/a}, pack q{(N/a)*}, q{ok}, 1 if /\\x05hello/ }'");

    assertThatThrownBy(session.machine()::home).hasMessageContaining("broken greeting");
  }

  @Test
  void seesAChangeThatNestedWorkMade() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "");
    LauncherSession session = session(SUPERVISOR);
    Runnable delete =
        () -> assertThat(run(session, "rm '" + file + "' && printf a && printf b")).isEqualTo("ab");

    boolean present =
        session.reading(
            "outer",
            () -> {
              assertThat(session.machine().entry(file)).isPresent();
              session.reading(
                  "inner",
                  () -> {
                    delete.run();
                    return true;
                  });
              return session.machine().entry(file).isPresent();
            });

    assertThat(session.release().isClean()).isTrue();
    assertThat(present).isFalse();
  }

  @Test
  void takesNoMissingFolderForProofWhileTheReaperLives() throws Exception {
    // The first supervisor is behind named pipes, so it does not notice its client's death.
    String script =
        """
        #!/bin/sh
        for last; do :; done
        cd "${0%/*}"
        mkfifo in out 2>/dev/null || exec perl -e "$last"
        perl -e "$last" <>in 1<>out 2>/dev/null &
        exec 3<&0
        cat <&3 >in 2>/dev/null &
        exec cat out
        """;
    Path client = Files.writeString(folder.resolve("podman"), script);
    assertThat(client.toFile().setExecutable(true)).isTrue();
    ProcessLauncher box = Launchers.runningContainer("box").client(client).build();
    Command waiting = Command.builder(Path.of("/bin/sleep")).arguments("60").build();

    try (RunningProcess process = box.launch(waiting)) {
      ProcessHandle reaper = ProcessHandle.of(process.pid()).orElseThrow().parent().orElseThrow();
      ProcessHandle supervisor = reaper.parent().orElseThrow();
      Path own = process.privateFolder().orElseThrow();
      Files.delete(own.resolve(".cwd"));
      Files.delete(own);
      try {
        supervisor.parent().orElseThrow().destroyForcibly();
        process.onExit().get();
        assertThat(process.stop(Duration.ZERO).isClean()).isFalse();
        assertThat(process.lost()).isPresent();
      } finally {
        supervisor.destroy();
      }
      while (!process.stop(Duration.ZERO).isClean()) {
        Thread.onSpinWait();
      }
    }
  }

  private static String run(ProcessLauncher launcher, String line) {
    try (RunningProcess process =
            launcher.launch(Command.builder(Path.of("/bin/sh")).arguments("-c", line).build());
        InputStream out = process.stdout()) {
      String text = new String(out.readAllBytes(), UTF_8);
      assertThat(process.stop(Duration.ofSeconds(5)).isClean()).isTrue();
      return text;
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }
}
