package dev.agentcli.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Platform;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** What the tests see for themselves, with none of the launcher's code. */
final class Observe {
  private Observe() {}

  static void until(String what, Callable<Boolean> condition) throws Exception {
    within(Duration.ofSeconds(30), what, condition);
  }

  static void within(Duration limit, String what, Callable<Boolean> condition) throws Exception {
    long start = System.nanoTime();
    while (!condition.call()) {
      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .as("waiting until " + what)
          .isLessThan(limit);
      Thread.sleep(2);
    }
  }

  /** A zombie is not alive, unless it still has another thread. */
  static boolean isAlive(long pid) {
    if (!Platform.LINUX) {
      return ProcessHandle.of(pid).filter(ProcessHandle::isAlive).isPresent();
    }
    try {
      String status = Files.readString(Path.of("/proc/" + pid + "/status"), ISO_8859_1);
      return !status.matches("(?s).*State:\t[ZX].*Threads:\t[01]\n.*");
    } catch (IOException gone) {
      return false;
    }
  }

  static String line(InputStream input) throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next = input.read(); next >= 0 && next != '\n'; next = input.read()) {
      line.write(next);
    }
    return line.toString(UTF_8);
  }

  /** Runs a command to its end, which must be a success, and returns its stdout. */
  static String output(ProcessLauncher launcher, Command.Builder command) throws Exception {
    try (RunningProcess process = launcher.launch(command.build())) {
      process.stdin().close();
      String output = new String(process.stdout().readAllBytes(), UTF_8);
      ExitStatus status = process.onExit().get();
      assertThat(process.stop(Duration.ZERO).isClean()).isTrue();
      assertThat(status)
          .as(new String(process.stderr().readAllBytes(), UTF_8))
          .isEqualTo(ExitStatus.exited(0));
      return output;
    }
  }

  static List<String> names(Path folder) {
    return List.of(folder.toFile().list());
  }

  static <T> CompletableFuture<T> inThread(Callable<T> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Thread thread =
        new Thread(
            () -> {
              try {
                result.complete(task.call());
              } catch (Exception | AssertionError e) {
                result.completeExceptionally(e);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return result;
  }
}
