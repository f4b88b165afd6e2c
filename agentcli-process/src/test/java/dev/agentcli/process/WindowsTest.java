package dev.agentcli.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Needs a Windows JVM, and Node.js on PATH with npm and the library that writes pnpm's shims. */
@Tag("wine")
class WindowsTest {
  private final ProcessLauncher launcher = ProcessLauncher.local();
  private Path node;
  @TempDir Path folder;

  @BeforeEach
  void findNode() {
    assertThat(System.getProperty("os.name")).startsWith("Windows");
    node = launcher.find(List.of("node"), List.of(), System.getenv()).executable().orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(strings = {"npm/node_modules/cmd-shim", "@zkochan/cmd-shim"})
  void argumentsArriveIntactThroughAShimThatNpmOrPnpmWrote(String library) throws Exception {
    Path bin = Files.createDirectory(folder.resolve("é & 100% 日本"));
    Path script =
        Files.writeString(
            folder.resolve("cli.js"),
            "#!/usr/bin/env node\nprocess.stdout.write(process.argv.slice(2).join('\\0'))");
    Path writer = node.resolveSibling("node_modules/" + library);
    Observe.output(
        launcher,
        node("const [, lib, from, to] = process.argv; require(lib)(from, to, {nodePath: ['C:/m']})")
            .arguments(writer.toString(), script.toString(), bin.resolve("tool").toString()));
    Path shim =
        launcher
            .find(List.of("tool"), List.of(), Map.of("Path", bin.toString()))
            .executable()
            .orElseThrow();
    List<String> arguments =
        new ArrayList<>(
            List.of(
                "a&ver",
                "a|ver",
                "%OS%",
                "^",
                "\"",
                "a\r\nb",
                "c:\\a b\\",
                "",
                "é日本😀",
                "x".repeat(9000)));
    Random random = new Random(7);
    for (int i = 0; i < 500; i++) {
      StringBuilder argument = new StringBuilder();
      random.ints(i % 9, 0, 12).forEach(n -> argument.append("\\\\\"\" \t\n&|%^a".charAt(n)));
      arguments.add(argument.toString());
    }

    assertThat(shim).hasFileName("tool.cmd");
    assertThat(Observe.output(launcher, Command.builder(shim).arguments(arguments)).split("\0", -1))
        .containsExactlyElementsOf(arguments);
  }

  @Test
  void aDetachedOrphanWithNoEnvironmentStaysInTheJob() throws Exception {
    String script =
        "const child = require('child_process').spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120000)'],"
            + " {detached: true, stdio: 'ignore', env: {}}); console.log(String(child.pid)); child.unref()";
    try (RunningProcess process = launcher.launch(node(script).build())) {
      long orphan = Long.parseLong(Observe.line(process.stdout()));
      process.onExit().get();
      assertThat(Observe.isAlive(orphan)).isTrue();

      assertThat(process.stop(Duration.ZERO)).isEqualTo(Cleanup.confirmed());

      assertThat(Observe.isAlive(orphan)).isFalse();
    }
  }

  @Test
  void theRequestToStopIsTheEndOfInput() throws Exception {
    try (RunningProcess process = launcher.launch(Puppet.command("copy").build())) {
      assertThat(process.stop(Duration.ofDays(1))).isEqualTo(Cleanup.confirmed());
      assertThat(process.onExit()).isCompletedWithValue(ExitStatus.exited(0));
    }
  }

  @Test
  void whatWindowsCannotStartIsRefused() throws Exception {
    Path batch = Files.writeString(folder.resolve("other.bat"), "@echo %1 > ran.txt");
    Path text = Files.writeString(folder.resolve("text.exe"), "text");

    assertThatIOException()
        .isThrownBy(() -> launcher.launch(Command.builder(batch).build()))
        .withMessageContaining("not a shim");
    assertThatIOException()
        .isThrownBy(() -> launcher.launch(Command.builder(text).build()))
        .withMessageContaining("Cannot run");
    assertThatIOException()
        .isThrownBy(() -> launcher.launch(node("x".repeat(40_000)).build()))
        .withMessageContaining("Windows takes 32766");
  }

  private Command.Builder node(String script) {
    return Command.builder(node).arguments("-e", script);
  }
}
