package dev.agentcli.cli;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "run",
    sortOptions = false,
    description = "Runs one turn. Progress goes to stderr, and only the answer to stdout.")
final class RunCommand implements Callable<Integer> {
  private final Console console;

  @Mixin AgentOptions options = new AgentOptions();

  @Option(
      names = "--resume",
      paramLabel = "TOKEN",
      description = "Continues the session of an earlier run.")
  @Nullable String token;

  @Option(
      names = "--schema",
      paramLabel = "FILE",
      description = "A JSON Schema that the answer must match.")
  @Nullable Path schema;

  @Option(
      names = "--json",
      description = "Prints each event, and last the result, as one JSON object a line.")
  boolean json;

  @Parameters(
      arity = "0..1",
      paramLabel = "PROMPT",
      description = "Default: stdin. Put -- before one that starts with a dash.")
  @Nullable String text;

  RunCommand(Console console) {
    this.console = console;
  }

  @Override
  public Integer call() throws IOException {
    Optional<Session> session = Optional.ofNullable(token).map(Session::parse);
    Agent.Builder builder = options.builder(session, console);
    if (options.approve == Approver.Policy.ASK && text == null) {
      throw new IllegalArgumentException(
          "--approve ask reads its answers from stdin, so give the prompt as an argument");
    }
    if (options.approve != null) {
      builder
          .streaming(true)
          .approvals(
              new Approver(options.approve, new Dialog(new PipedKeyboard(console), console)));
    }
    Agent agent = builder.build();
    Prompt typed = Prompt.of(text != null ? text : Console.text(console.in().readAllBytes()));
    Prompt prompt = session.map(typed::resuming).orElse(typed);
    if (schema != null) {
      prompt = prompt.withSchema(readSchema(schema));
    }

    Signals.turnStarts();
    TurnResult result;
    if (json) {
      result = agent.run(prompt, event -> print(event.toJson()));
      console.out().println(result.toJson());
    } else {
      result = Progress.show(agent, prompt, console);
      result
          .session()
          .ifPresent(next -> console.err().println("To go on: --resume " + next.token()));
    }
    if (result.isCompleted() && console.out().checkError()) {
      console.err().println("agentcli: the answer could not be written to stdout");
      return 1;
    }
    return exitCode(result);
  }

  private static Json readSchema(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new IllegalArgumentException("There is no schema file at " + PathText.of(file));
    }
    Json schema = Json.parse(Console.text(Files.readAllBytes(file)));
    if (!schema.isObject()) {
      throw new IllegalArgumentException(file + " does not hold one JSON object in UTF-8");
    }
    return schema;
  }

  private void print(Json line) {
    console.out().println(line);
    if (console.out().checkError()) {
      // Whoever read the output has gone, so the agent should not work on unseen.
      Thread.currentThread().interrupt();
    }
  }

  static int exitCode(TurnResult result) {
    return switch (result.outcome()) {
      case COMPLETED -> 0;
      case FAILED -> 1;
      case TIMED_OUT -> 124;
      case CANCELLED -> Main.CANCELLED;
    };
  }
}
