package dev.agentcli.benchmarks;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import java.nio.file.Path;
import java.util.Iterator;
import org.springaicommunity.claude.agent.sdk.ClaudeClient;
import org.springaicommunity.claude.agent.sdk.ClaudeSyncClient;

/** One SDK's way to run a whole turn. Each is a class of its own, so that a JVM loads only one. */
interface Side {
  /** Runs a turn to its end, and returns how many events the program got. */
  int turn();

  static Side named(String name, Path cli, Path directory) {
    return switch (name) {
      case "peer" -> new Peer(cli, directory);
      default -> new Own(cli, directory, Access.valueOf(name));
    };
  }

  /** Prints the nanoseconds and events of a JVM's first turn, given what {@link #named} takes. */
  static void main(String[] arguments) {
    long start = System.nanoTime();
    int events = named(arguments[0], Path.of(arguments[1]), Path.of(arguments[2])).turn();
    System.out.println(System.nanoTime() - start);
    System.out.println(events);
    // The peer leaves threads that would keep the JVM.
    System.exit(0);
  }

  /** This SDK. */
  final class Own implements Side {
    private final Agent agent;

    Own(Path cli, Path directory, Access access) {
      agent =
          Agent.builder("claude")
              .executable(cli)
              .directory(directory)
              .access(access)
              .streaming(true)
              .build();
    }

    @Override
    public int turn() {
      int[] events = {0};
      TurnResult result = agent.run(Prompt.of("Go"), event -> events[0]++);
      if (result.outcome() != Outcome.COMPLETED) {
        throw new IllegalStateException("The turn did not complete: " + result);
      }
      return events[0];
    }
  }

  /** {@code org.springaicommunity:claude-code-sdk}. */
  record Peer(Path cli, Path directory) implements Side {
    @Override
    public int turn() {
      try (ClaudeSyncClient client =
          ClaudeClient.sync().workingDirectory(directory).claudePath(cli.toString()).build()) {
        client.connect("Go");
        int events = 0;
        for (Iterator<?> messages = client.receiveResponse(); messages.hasNext(); events++) {
          messages.next();
        }
        return events;
      }
    }
  }
}
