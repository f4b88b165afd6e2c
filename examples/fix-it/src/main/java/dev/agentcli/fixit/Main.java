package dev.agentcli.fixit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Changes;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The command line. The diff goes to stdout, and all else to stderr. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    PrintStream errors = new PrintStream(System.err, true, UTF_8);
    // An agent's text could hold control characters, which would rewrite the terminal.
    Consumer<String> log = line -> errors.println(line.replaceAll("[\\p{Cc}&&[^\\n\\t]]", ""));
    System.exit(run(List.of(arguments), new PrintStream(System.out, true, UTF_8), log));
  }

  static int run(List<String> arguments, PrintStream out, Consumer<String> log) {
    try {
      if (arguments.isEmpty()) {
        return Demo.run(out, log);
      } else if (arguments.size() != 3) {
        log.accept("Usage: run ENGINE[,ENGINE...] REPOSITORY 'TEST COMMAND'");
        return 2;
      }
      List<Agent.Builder> agents =
          Stream.of(arguments.get(0).split(",", -1)).map(Agent::builder).toList();
      return fix(agents, new Tests(PathText.parse(arguments.get(1)), arguments.get(2)), out, log);
    } catch (AgentException | IllegalArgumentException | IOException | UncheckedIOException e) {
      log.accept("fix-it: " + e.getMessage());
      return 2;
    }
  }

  static int fix(List<Agent.Builder> agents, Tests tests, PrintStream out, Consumer<String> log) {
    Optional<String> failure = tests.failure();
    if (failure.isEmpty()) {
      log.accept("The tests pass already");
      return 0;
    }
    Optional<Changes> fix = new FixIt(tests, log).fix(agents, failure.get());
    log.accept(
        fix.isPresent() ? "The tests pass" : "No engine fixed the tests. Nothing is changed");
    fix.map(Changes::diff).ifPresent(out::print);
    return fix.isPresent() ? 0 : 1;
  }
}
