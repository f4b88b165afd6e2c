package dev.agentcli.process;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A program that ProcessBuilder started. Only its current descendants can be found. */
final class JdkProcess implements RunningProcess {
  private final Process process;
  private final PrivateFolder folder;

  JdkProcess(Command command, PrivateFolder folder) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(command.program().toString());
    command
        .arguments()
        .forEach(text -> builder.command().add(Command.resolve(text, folder.path())));
    builder.directory(command.directory().orElse(folder.workingDirectory()).toFile());
    Map<String, String> environment = builder.environment();
    if (!command.inheritsEnvironment()) {
      environment.clear();
    }
    command.unsetVariables().forEach(environment::remove);
    command
        .variables()
        .forEach((name, text) -> environment.put(name, Command.resolve(text, folder.path())));
    this.process = builder.start();
    this.folder = folder;
  }

  @Override
  public long pid() {
    return process.pid();
  }

  @Override
  public OutputStream stdin() {
    return process.getOutputStream();
  }

  @Override
  public InputStream stdout() {
    return process.getInputStream();
  }

  @Override
  public InputStream stderr() {
    return process.getErrorStream();
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return process.onExit().thenApply(ended -> ExitStatus.exited(ended.exitValue()));
  }

  @Override
  public synchronized Cleanup stop(Duration grace) {
    List<ProcessHandle> descendants = process.descendants().toList();
    process.toHandle().destroy();
    await(grace);
    process.toHandle().destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    await(Duration.ofSeconds(5));
    folder.remove();
    return process.isAlive()
        ? Cleanup.unconfirmed(List.of(pid()), "The program did not end when it was killed")
        : Cleanup.swept("Only the program's descendants were looked for");
  }

  private void await(Duration limit) {
    process.onExit().completeOnTimeout(process, limit.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  @Override
  public void close() {
    stop(Duration.ZERO);
    process.destroyForcibly();
  }
}
