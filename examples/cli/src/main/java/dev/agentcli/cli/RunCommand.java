package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import java.io.IOException;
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
    Agent agent = options.builder(session, console).build();
    Prompt typed =
        Prompt.of(
            text != null
                ? text
                : new String(console.in().readAllBytes(), UTF_8).replaceFirst("^\uFEFF", ""));
    Prompt prompt = session.map(typed::resuming).orElse(typed);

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
    return exitCode(result);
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
