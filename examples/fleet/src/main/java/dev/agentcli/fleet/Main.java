package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import io.temporal.client.WorkflowException;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import picocli.CommandLine;

/** The entry point. With no subcommand it runs the demo. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    System.exit(run(System.out, System.err, arguments));
  }

  static int run(PrintStream out, PrintStream err, String... arguments) {
    return new CommandLine(new DemoCommand(out))
        .addSubcommand(new WorkerCommand(out))
        .addSubcommand(new SubmitCommand(out))
        // A task that starts with '@' is text.
        .setExpandAtFiles(false)
        .setOut(new PrintWriter(out, true, UTF_8))
        .setErr(new PrintWriter(err, true, UTF_8))
        .setExecutionExceptionHandler(
            (error, command, parsed) -> {
              if (!(error instanceof AgentException
                  || error instanceof IllegalArgumentException
                  || error instanceof IOException
                  || error instanceof WorkflowException)) {
                throw error;
              }
              err.println("fleet: " + error.getMessage());
              return CommandLine.ExitCode.USAGE;
            })
        .execute(arguments);
  }
}
