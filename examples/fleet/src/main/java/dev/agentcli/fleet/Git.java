package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs git. */
final class Git {
  private Git() {}

  /**
   * Runs a command in the top folder of a repository or worktree, without hooks.
   *
   * @throws IOException with git's own message, if it fails
   */
  static void run(Path top, String... arguments) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of("git", "-C", top.toString(), "-c", "core.hooksPath=/dev/null"));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    // Otherwise a plain folder would stand for a repository around it.
    builder
        .environment()
        .put("GIT_CEILING_DIRECTORIES", String.valueOf(top.toAbsolutePath().getParent()));
    Process git = builder.start();
    git.getOutputStream().close();
    String output = new String(git.getInputStream().readAllBytes(), UTF_8);
    if (git.waitFor() != 0) {
      throw new IOException("git " + arguments[0] + ": " + output.strip());
    }
  }
}
