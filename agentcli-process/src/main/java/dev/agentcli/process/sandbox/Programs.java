package dev.agentcli.process.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Finds the programs that a sandbox is made of. */
record Programs(ProcessLauncher launcher, Map<String, String> environment) {
  private static final List<String> SYSTEM = List.of("/usr/bin", "/bin", "/usr/local/bin");
  private static final int SECONDS = 60;

  /** Never from PATH, which may hold a folder that a command can write. */
  Optional<Path> system(String name) {
    return launcher.find(List.of(name), SYSTEM, Map.of()).executable();
  }

  /** The bubblewrap that an installed Codex brings. Codex itself is not run. */
  Optional<Path> ofCodex() {
    return launcher
        .find(List.of("codex"), List.of("~/.codex/bin", "~/.local/bin"), environment)
        .executable()
        .flatMap(launcher.machine()::entry)
        .stream()
        .flatMap(
            codex ->
                Stream.iterate(codex.realPath(), Objects::nonNull, Path::getParent)
                    .skip(1)
                    .limit(3))
        .flatMap(
            folder ->
                launcher
                    .find(
                        List.of("bwrap"),
                        List.of(
                            "$CODEX/codex-resources",
                            "$CODEX/vendor/*/codex-resources",
                            "$CODEX/*/vendor/*/codex-resources",
                            "$CODEX/node_modules/@openai/*/vendor/*/codex-resources"),
                        Map.of("CODEX", PathText.of(folder)))
                    .executable()
                    .stream())
        .findFirst();
  }

  /**
   * What a short program prints. It must fit in the pipes.
   *
   * @throws IOException with that text, if it fails
   */
  static String output(RunningProcess started) throws IOException {
    try (RunningProcess process = started) {
      boolean success = process.onExit().get(SECONDS, TimeUnit.SECONDS).isSuccess();
      if (!process.stop(Duration.ZERO).isClean()) {
        throw new IOException("it left a process");
      }
      String text =
          new String(process.stdout().readAllBytes(), UTF_8)
              + new String(process.stderr().readAllBytes(), UTF_8);
      if (!success) {
        throw new IOException(text.isBlank() ? "it failed" : text.strip());
      }
      return text;
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("it did not end within " + SECONDS + " s", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }
}
