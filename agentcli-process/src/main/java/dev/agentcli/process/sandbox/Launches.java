package dev.agentcli.process.sandbox;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;

/** What starting a command has in common under every mechanism. */
final class Launches {
  private Launches() {}

  /**
   * Starts the sandbox's program on a line of bash. The program itself gets only the command's
   * variables, since its own could be read from inside.
   *
   * @param input for the sandbox's program; the command gets none
   */
  static RunningProcess start(
      ProcessLauncher launcher,
      Command.Builder sandbox,
      Path bash,
      String line,
      Map<String, String> variables,
      byte[] input)
      throws IOException {
    // One pipe keeps the order of the two outputs.
    sandbox
        .arguments(
            "/bin/sh", "-c", "exec \"$@\" </dev/null 2>&1", "sh", PathText.of(bash), "-c", line)
        .inheritEnvironment(false)
        .stopAtShutdown(false);
    variables.forEach(sandbox::variable);
    RunningProcess process = launcher.launch(sandbox.build());
    try (OutputStream stdin = process.stdin()) {
      stdin.write(input);
    } catch (IOException hasExited) {
      // Its output says why. Without all of the input it runs no command.
    }
    return process;
  }
}
