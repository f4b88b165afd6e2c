package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** A real engine whose turns are given processes. The fake agent answers each probe, once. */
final class StandIn implements ProcessLauncher, AutoCloseable {
  /** Gives the process of a turn. */
  interface Turns {
    RunningProcess launch(Command command) throws IOException;
  }

  private static final Set<String> TURN_ARGUMENTS =
      Set.of("--output-format=stream-json", "stream-json", "exec", "app-server", "run", "--acp");

  private final Scratch directory = Scratch.create();
  private final Map<List<String>, Bare.Output> probes = new ConcurrentHashMap<>();
  private final FakeAgent fake;
  private final Turns turns;
  private final Agent agent;

  StandIn(Workload workload, Turns turns) throws IOException {
    this.turns = turns;
    boolean acp = workload == Workload.ACP;
    fake = FakeAgent.of(acp ? "claude" : workload.cli);
    if (workload == Workload.CODEX_EXEC) {
      probes.put(
          List.of("--version"), new Bare.Output(0, "0.141.0".getBytes(UTF_8), new byte[0], 0));
    }
    Agent.Builder builder =
        acp
            ? Agent.builder(AcpEngine.of("acp", "acp", "--acp")).executable(fake.executable())
            : fake.agent();
    agent =
        builder
            .launcher(this)
            .directory(directory.path())
            .access(Access.AS_CONFIGURED)
            .streaming(workload.streaming)
            .build();
  }

  static StandIn printing(Workload workload, byte[] stream) throws IOException {
    return new StandIn(
        workload,
        command -> {
          MemoryProcess process = new MemoryProcess(command);
          if (workload == Workload.CODEX_APP_SERVER) {
            process.greeting(
                "{\"id\":1,\"result\":{}}\n{\"id\":2,\"result\":{}}\n", "thread/start");
          }
          return printing(process, stream, new byte[0], 0);
        });
  }

  private static RunningProcess printing(
      MemoryProcess process, byte[] out, byte[] err, int exitCode) {
    return process
        .printing(new ByteArrayInputStream(out), new ByteArrayInputStream(err))
        .thenExiting(exitCode);
  }

  /** Runs a turn, which must complete. */
  void run(Consumer<Event> listener) {
    TurnResult result = agent.run(Prompt.of("Go"), listener);
    if (result.outcome() != Outcome.COMPLETED) {
      throw new IllegalStateException("The turn did not complete: " + result);
    }
  }

  /** Runs a turn whose listener must get this many deltas, messages, tool starts and tool ends. */
  long deliver(long expected) {
    long[] count = {0};
    run(
        event -> {
          if (event instanceof Event.TextDelta
              || event instanceof Event.Message
              || event instanceof Event.ToolStarted
              || event instanceof Event.ToolFinished) {
            count[0]++;
          }
        });
    if (count[0] != expected) {
      throw new IllegalStateException(count[0] + " events were delivered, and not " + expected);
    }
    return count[0];
  }

  @Override
  public RunningProcess launch(Command command) throws IOException {
    List<String> arguments = command.arguments();
    try {
      if (!arguments.contains("--help") && !Collections.disjoint(arguments, TURN_ARGUMENTS)) {
        return turns.launch(command);
      }
      if (!probes.containsKey(arguments)) {
        probes.put(arguments, Bare.run(command, new byte[0]));
      }
    } catch (Exception e) {
      throw new IOException(e);
    }
    Bare.Output probe = probes.get(arguments);
    return printing(new MemoryProcess(command), probe.stdout(), probe.stderr(), probe.exitCode());
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return new Lookup(Optional.of(fake.executable()), List.of());
  }

  @Override
  public void close() throws IOException {
    fake.close();
    directory.close();
  }
}
