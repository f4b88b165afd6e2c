package dev.agentcli.benchmarks;

import dev.agentcli.spi.Command;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Runs a command as a program with no SDK would: a ProcessBuilder, and a wait for the exit. */
final class Bare {
  /** What the program printed, and how long it took. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Output(int exitCode, byte[] stdout, byte[] stderr, long nanos) {}

  private Bare() {}

  static Output run(Command command, byte[] stdin) throws IOException, InterruptedException {
    try (Scratch scratch = Scratch.create()) {
      Path folder = scratch.path();
      // Files, since a child that outlives the program would hold a pipe open.
      Path stdout = folder.resolve(".stdout");
      Path stderr = folder.resolve(".stderr");
      ProcessBuilder builder =
          prepare(command, folder).redirectOutput(stdout.toFile()).redirectError(stderr.toFile());

      long start = System.nanoTime();
      Process process = builder.start();
      try (OutputStream input = process.getOutputStream()) {
        input.write(stdin);
      }

      int exitCode = process.waitFor();
      long nanos = System.nanoTime() - start;
      return new Output(exitCode, Files.readAllBytes(stdout), Files.readAllBytes(stderr), nanos);
    }
  }

  /** Writes the private files to this folder. */
  static ProcessBuilder prepare(Command command, Path folder) throws IOException {
    for (Map.Entry<String, String> file : command.privateFiles().entrySet()) {
      Path path = folder.resolve(file.getKey());
      Files.createDirectories(path.getParent());
      Files.writeString(path, file.getValue());
    }
    ProcessBuilder builder =
        new ProcessBuilder(command.program().toString())
            .directory(command.directory().orElse(folder).toFile());
    command.arguments().forEach(word -> builder.command().add(Command.resolve(word, folder)));
    Map<String, String> environment = builder.environment();
    if (!command.inheritsEnvironment()) {
      environment.clear();
    }
    command.unsetVariables().forEach(environment::remove);
    command
        .variables()
        .forEach((name, value) -> environment.put(name, Command.resolve(value, folder)));
    return builder;
  }
}
