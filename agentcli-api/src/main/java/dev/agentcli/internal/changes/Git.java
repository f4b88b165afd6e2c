package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.ExitStatus;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Environment;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Runs git. Its output is bytes, since a file's name need not be valid text, so it is kept as one
 * character a byte.
 */
final class Git {
  /** Writes a command's input. */
  interface Input {
    Input NONE = out -> {};

    void writeTo(OutputStream out) throws IOException;
  }

  /** Work that runs git. */
  interface Task {
    void run() throws IOException;
  }

  record Output(boolean succeeded, String stdout, String stderr) {}

  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final ProcessLauncher launcher = ProcessLauncher.local();
  private final Settings settings;
  private final Map<String, String> environment;
  private final Path program;

  /**
   * Finds git on the agent's PATH.
   *
   * @throws RequestRefusedException if it is not there, or the files are another machine's
   */
  Git(Settings settings) {
    if (!settings.machine().id().equals(Machine.local().id())) {
      throw new RequestRefusedException(
          "trackChanges works only on this machine, and the launcher runs the CLI on another");
    }
    this.settings = settings;
    // A container has the directory mounted, and its variables are of no use here.
    environment =
        settings.session().isPresent()
            ? new Environment(false, Map.of(), Set.of()).resolve(Machine.local())
            : settings.variables();
    program =
        launcher
            .find(List.of("git"), List.of(), environment)
            .executable()
            .orElseThrow(
                () ->
                    new RequestRefusedException(
                        "Tracking changes needs git on the agent's PATH. Install it"));
  }

  boolean isWindows() {
    return settings.machine().system() == Machine.OperatingSystem.WINDOWS;
  }

  /** A command with the user's configuration and the repository's. Only for reading those. */
  Command.Builder asUser(Path directory, String... arguments) {
    Command.Builder command = command().directory(directory).arguments(arguments);
    environment.forEach(command::variable);
    return command;
  }

  /** A command in a repository of ours. It reads no other configuration, so it runs no program. */
  Command.Builder in(Path repository) {
    Command.Builder command = command();
    environment.forEach(
        (name, value) -> {
          if (!name.startsWith("GIT_")) {
            command.variable(name, value);
          }
        });
    return command
        .variable("GIT_DIR", PathText.of(repository))
        .variable("GIT_CONFIG_NOSYSTEM", "1")
        .variable("GIT_CONFIG_GLOBAL", PathText.of(repository.resolve("none")))
        .variable("GIT_OPTIONAL_LOCKS", "0")
        // Before 2.32, git reads the user's configuration all the same.
        .arguments(
            "-c",
            "core.fsmonitor=",
            "-c",
            "core.hooksPath=" + PathText.of(repository.resolve("none")));
  }

  private Command.Builder command() {
    return Command.builder(program).inheritEnvironment(false).stopAtShutdown(false);
  }

  /** Makes an empty repository. */
  static Path init(Path folder, String objectFormat) throws IOException {
    Files.createDirectories(folder.resolve("objects/info"));
    Files.createDirectories(folder.resolve("refs"));
    Files.createDirectories(folder.resolve("info"));
    Files.writeString(folder.resolve("HEAD"), "ref: refs/heads/none\n");
    Files.writeString(
        folder.resolve("config"),
        objectFormat.equals("sha256")
            ? "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
            : "");
    return folder;
  }

  /** A process that only waits. The launcher removes its private folder, even if this JVM dies. */
  RunningProcess startOwnerOfFolder() throws IOException {
    return launcher.launch(command().arguments("stripspace").privateFile("owner", "").build());
  }

  /** The output of a command that must succeed. */
  String run(Command.Builder command, Input input) throws IOException {
    Output output = tryRun(command, input);
    if (!output.succeeded) {
      throw new IOException("git failed: " + output.stderr.strip());
    }
    return output.stdout;
  }

  Output tryRun(Command.Builder command, Input input) throws IOException {
    Scheduler scheduler = settings.scheduler;
    try (RunningProcess git = launcher.launch(command.build())) {
      Scheduler.Timer timer = scheduler.after(TIMEOUT, () -> scheduler.execute("git", git::close));
      try {
        CompletableFuture<String> stderr = new CompletableFuture<>();
        scheduler.execute("git", () -> stderr.complete(errors(git)));
        scheduler.execute("git", () -> feed(git, input));
        String stdout = new String(git.stdout().readAllBytes(), ISO_8859_1);
        ExitStatus status = git.onExit().join();
        return new Output(status.isSuccess(), stdout, stderr.join());
      } finally {
        timer.cancel();
      }
    }
  }

  CompletableFuture<Void> inBackground(Task task) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    settings.scheduler.execute(
        "git",
        () -> {
          try {
            task.run();
            done.complete(null);
          } catch (Throwable e) {
            done.completeExceptionally(e);
          }
        });
    return done;
  }

  private static String errors(RunningProcess git) {
    try {
      String start = new String(git.stderr().readNBytes(4096), UTF_8);
      git.stderr().transferTo(OutputStream.nullOutputStream());
      return start;
    } catch (IOException e) {
      return e.toString();
    }
  }

  private static void feed(RunningProcess git, Input input) {
    try (OutputStream out = new BufferedOutputStream(git.stdin())) {
      input.writeTo(out);
    } catch (IOException ended) {
      // Git has stopped reading, and its status says why.
    }
  }

  /** The text that these bytes of git's output stand for. */
  static String text(String bytes) {
    return new String(bytes.getBytes(ISO_8859_1), UTF_8);
  }
}
