package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Failure;
import dev.agentcli.SlashCommand;
import dev.agentcli.testkit.Decision;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;

/** What all the processes of one fake share. Thread-safe. */
public final class FakeState {
  public final Sessions sessions = new Sessions();

  /** The names of the MCP servers that fail to start. */
  public final Set<String> brokenServers = ConcurrentHashMap.newKeySet();

  public final Queue<Decision> decisions = new ConcurrentLinkedQueue<>();

  public final Queue<String> steering = new ConcurrentLinkedQueue<>();
  public final Queue<String> answers = new ConcurrentLinkedQueue<>();
  public final Queue<SlashCommand> commands = new ConcurrentLinkedQueue<>();

  /** The fake's own home directory, which is the only one that it writes to. */
  public final Supplier<Path> home;

  /** Takes the next script, if all that it says is that a session cannot be reopened. */
  public final Supplier<Optional<Failure.Kind>> takeSessionFailure;

  public FakeState(Supplier<Optional<Failure.Kind>> takeSessionFailure, Supplier<Path> home) {
    this.home = home;
    this.takeSessionFailure = takeSessionFailure;
  }
}
