package dev.agentcli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.io.Pipes;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Runs one process's commands, one at a time: a command that is running could change what the
 * sandbox of the next is being built from.
 */
final class CommandRunner {
  /**
   * How a command ended.
   *
   * @param ending in words, for the model
   */
  record Result(String output, OptionalInt exitCode, String ending) {
    static Result of(CommandOutput output, ExitStatus status) {
      return new Result(output.bothEnds(), status.code(), "It ended with " + status);
    }

    static Result notRun(String reason) {
      return new Result("", OptionalInt.empty(), reason);
    }
  }

  private final Settings settings;
  private final Path directory;
  private final CommandScope scope;
  private final AgentProbes probes;
  private final Survivors survivors;
  private final ReentrantLock turn = new ReentrantLock(true);
  private volatile @Nullable Pipes running;
  private volatile Cleanup evidence = Cleanup.confirmed();

  CommandRunner(
      Settings settings,
      Path directory,
      CommandScope scope,
      AgentProbes probes,
      Survivors survivors) {
    this.settings = settings;
    this.directory = directory;
    this.scope = scope;
    this.probes = probes;
    this.survivors = survivors;
  }

  /**
   * Blocks until the command and all that it started have ended.
   *
   * @param unwanted completes if nobody waits for it any more
   */
  Result run(
      String line,
      boolean confined,
      Duration limit,
      CommandOutput output,
      CompletableFuture<?> unwanted) {
    turn.lock();
    try {
      // The search of a large directory takes a while, in which the call may be withdrawn.
      Optional<Sandbox.Policy> policy =
          confined && !unwanted.isDone() ? Optional.of(scope.policyForCommand()) : Optional.empty();
      if (unwanted.isDone()) {
        return Result.notRun("The call was withdrawn");
      } else if (!survivors.stopAgain().isClean()) {
        return Result.notRun("An earlier command left processes that could not be ended");
      }
      probes.checkNotStopped();
      return await(new Pipes(start(line, policy), settings.scheduler), limit, output, unwanted);
    } catch (IOException | AgentException | IllegalArgumentException e) {
      return Result.notRun("The command could not be started: " + e.getMessage());
    } finally {
      turn.unlock();
    }
  }

  private RunningProcess start(String line, Optional<Sandbox.Policy> policy) throws IOException {
    if (policy.isPresent()) {
      Path scratch =
          probes
              .privateFile(ShellTool.SCRATCH)
              .orElseThrow(() -> new IOException("the launcher's process has no private folder"));
      Sandbox sandbox = scope.sandbox().orElseThrow();
      return settings.session().map(sandbox::on).orElse(sandbox).start(line, policy.get(), scratch);
    }
    Command.Builder command;
    if (settings.machine().system() == Machine.OperatingSystem.WINDOWS) {
      String script = line + "\nif (-not $?) { exit [Math]::Max(1, $LASTEXITCODE) }";
      command =
          Command.builder(find("powershell", "$SystemRoot/System32/WindowsPowerShell/v1.0"))
              .arguments(
                  "-NoProfile", "-NonInteractive", "-OutputFormat", "Text", "-EncodedCommand")
              .arguments(Base64.getEncoder().encodeToString(script.getBytes(UTF_16LE)));
    } else {
      command = Command.builder(find("bash", "/bin")).arguments("-c", "exec 2>&1; " + line);
    }
    settings.commandVariables.forEach(command::variable);
    return probes.launch(command.directory(directory).build());
  }

  private Path find(String shell, String place) throws IOException {
    Optional<Path> found =
        settings.launcher.find(List.of(shell), List.of(place), settings.variables()).executable();
    return found.orElseThrow(() -> new IOException(shell + " is not installed"));
  }

  private Result await(
      Pipes pipes, Duration limit, CommandOutput output, CompletableFuture<?> unwanted) {
    CompletableFuture<String> cut = new CompletableFuture<>();
    running = pipes;
    try {
      Scheduler.Timer timer =
          settings.scheduler.after(
              limit, () -> cut.complete("It was ended after " + limit.toSeconds() + " s"));
      pipes.start(output.sink(), output.sink(), e -> cut.complete("Its output could not be read"));
      pipes.stdin().close();
      CompletableFuture.anyOf(pipes.exit(), cut, unwanted).join();
      timer.cancel();
      if (!pipes.exit().isDone()) {
        cut.complete("The call was withdrawn");
      }
    } finally {
      Cleanup cleanup = pipes.close(Duration.ZERO);
      survivors.add(pipes, cleanup);
      evidence = Survivors.weaker(evidence, cleanup);
      running = null;
    }
    if (cut.isDone()) {
      return new Result(output.bothEnds(), OptionalInt.empty(), cut.join());
    }
    return Result.of(output, pipes.status());
  }

  /** Kills the command that runs, with no thread and no wait for its own. */
  void kill() {
    Pipes pipes = running;
    if (pipes != null) {
      pipes.stop(Duration.ZERO);
    }
  }

  /** Waits for the calls that were withdrawn, and gives the weakest evidence so far. */
  Cleanup awaitIdle() {
    turn.lock();
    try {
      return evidence;
    } finally {
      turn.unlock();
    }
  }
}
