package dev.agentcli.fixit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A repository's test command. The launcher ends whatever it leaves running. */
record Tests(Path directory, String command) {
  private static final int KEPT_BYTES = 8000;

  /** The end of its output, or empty if it passed. */
  Optional<String> failure() {
    Command shell =
        Command.builder(Path.of("/bin/sh"))
            .arguments("-c", "exec /bin/sh -c \"$0\" </dev/null >\"$1\" 2>&1")
            .arguments(command, Command.pathOf("output"))
            .privateFile("output", "")
            .directory(directory)
            .build();
    try (RunningProcess process = ProcessLauncher.local().launch(shell)) {
      ExitStatus status =
          process.onExit().completeOnTimeout(ExitStatus.unknown(), 30, MINUTES).join();
      Path output = process.privateFolder().orElseThrow().resolve("output");
      try (InputStream end =
          Machine.local().open(output, Math.max(0, Files.size(output) - KEPT_BYTES))) {
        return status.isSuccess()
            ? Optional.empty()
            : Optional.of(new String(end.readNBytes(KEPT_BYTES), UTF_8));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
