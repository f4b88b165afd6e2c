package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.EngineNotInstalledException;
import dev.agentcli.spi.PathText;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The entry point: parses the arguments, and turns what could not run into an exit code. */
@Command(
    name = "agentcli",
    description = "Runs coding agents through one interface.",
    version = "agentcli 0.1.0",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT,
    footer =
        "%nExit: 0 completed, 1 failed, 2 usage or refused, 124 timed out,%n127 engine not installed, 130 cancelled.")
public final class Main {
  static final int REFUSED = 2;
  static final int NOT_INSTALLED = 127;
  static final int CANCELLED = 130;

  private Main() {}

  public static void main(String[] arguments) {
    Console console =
        new Console(
            System.in,
            new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8),
            new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
            Console.isTerminal());
    System.exit(Signals.cancelling(() -> run(console, Arguments.asTyped(arguments))));
  }

  static int run(Console console, String... arguments) {
    return new CommandLine(new Main())
        .addSubcommand(new DemoCommand(console))
        .addSubcommand(new EnginesCommand(console))
        .addSubcommand(new ModelsCommand(console))
        .addSubcommand(new RunCommand(console))
        .addSubcommand(new ChatCommand(console))
        .registerConverter(Path.class, text -> PathText.absolute(PathText.parse(text)))
        .setCaseInsensitiveEnumValuesAllowed(true)
        // A prompt that starts with '@' is text.
        .setExpandAtFiles(false)
        .setOut(new PrintWriter(console.out(), true, UTF_8))
        .setErr(new PrintWriter(console.err(), true, UTF_8))
        .setExecutionExceptionHandler(
            (error, command, parsed) -> {
              if (!(error instanceof AgentException
                  || error instanceof IllegalArgumentException
                  || error instanceof IOException
                  || error instanceof UncheckedIOException)) {
                throw error;
              }
              console
                  .err()
                  .println(
                      "agentcli: " + (error instanceof IOException ? error : error.getMessage()));
              return error instanceof EngineNotInstalledException ? NOT_INSTALLED : REFUSED;
            })
        .execute(arguments);
  }
}
