package dev.agentcli.internal.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.internal.config.Secrets;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.io.Pump;
import dev.agentcli.internal.io.StdinWriter;
import dev.agentcli.internal.io.Text;
import dev.agentcli.internal.turn.Lease;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Probes that run through the agent's launcher, and end when the turn is stopped. */
public final class AgentProbes extends FileProbes {
  /** The turn was cancelled or timed out before its process started. */
  public static final class Stopped extends AgentException {
    public Stopped() {
      super("Interrupted while waiting for the CLI");
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(AgentProbes.class);
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Duration STOP_GRACE = Duration.ofSeconds(2);
  private static final int MAX_OUTPUT = 32 << 20;

  private final Settings settings;
  private final Set<String> passedChecks;
  private final CompletableFuture<Verdict> stop;
  private volatile Cleanup weakestOfProbes = Cleanup.confirmed();

  public AgentProbes(Settings settings, Set<String> passedChecks, CompletableFuture<Verdict> stop) {
    this.passedChecks = passedChecks;
    this.settings = settings;
    this.stop = stop;
  }

  /** Starts any command in the agent's environment. */
  public RunningProcess launch(Command command) {
    checkNotStopped();
    LOG.debug("Starting {}", command);
    try {
      Command own = command.toBuilder().stopAtShutdown(!settings.grouped).build();
      return settings.launcher.launch(settings.environment.applyTo(own));
    } catch (IOException e) {
      throw new AgentException("Could not start " + command.program() + ": " + e.getMessage(), e);
    }
  }

  /** The weaker of this evidence and that of the probes so far. */
  public Cleanup weakest(Cleanup cleanup) {
    return Lease.weaker(cleanup, weakestOfProbes);
  }

  @Override
  public Output run(Command command, String stdin) {
    return runAll(List.of(command), stdin).get(0);
  }

  @Override
  public List<Output> runAll(List<Command> commands) {
    return runAll(commands, "");
  }

  private List<Output> runAll(List<Command> commands, String stdin) {
    List<Probe> probes = new ArrayList<>();
    try {
      commands.forEach(command -> probes.add(new Probe(command, stdin)));
      for (Probe probe : probes) {
        if (!await(CompletableFuture.anyOf(probe.exit, probe.failure, stop), TIMEOUT)) {
          throw new AgentException(
              probe.command + " did not end within " + TIMEOUT.toSeconds() + " s");
        }
      }
    } finally {
      probes.forEach(Probe::end);
    }
    return probes.stream().map(Probe::output).toList();
  }

  @Override
  public void once(String key, Runnable check) {
    if (!passedChecks.contains(key)) {
      check.run();
      passedChecks.add(key);
    }
  }

  @Override
  public void pause(Duration duration) {
    await(stop, duration);
  }

  private boolean await(Future<?> condition, Duration limit) {
    boolean met = true;
    try {
      condition.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (TimeoutException | ExecutionException e) {
      met = false;
    }
    checkNotStopped();
    return met;
  }

  @Override
  public void checkNotStopped() {
    if (Thread.currentThread().isInterrupted()) {
      stop.complete(new Verdict.Cancelled());
    }
    if (stop.isDone()) {
      throw new Stopped();
    }
  }

  @Override
  public Map<String, String> environment() {
    return settings.environment.resolve();
  }

  @Override
  public Machine machine() {
    return settings.launcher.machine();
  }

  @Override
  public void secret(String name, String value) {
    secrets.add(name, value);
  }

  @Override
  public Optional<Path> privateFile(String name) {
    return privateFolder.map(folder -> folder.resolve(name));
  }

  @Override
  public Optional<Response> http(
      String method, int port, String path, Map<String, String> headers, String body) {
    return LoopbackClient.call(method, port, path, headers, body);
  }

  public Optional<Path> privateFolder = Optional.empty();
  private final Secrets secrets = new Secrets("");

  private final class Probe {
    private final Command command;
    private final RunningProcess process;
    private final CompletableFuture<ExitStatus> exit;
    private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();
    private final List<Pump> pumps;
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    Probe(Command command, String stdin) {
      this.command = command;
      process = launch(command);
      exit = process.onExit();
      pumps = List.of(collect(process.stdout(), stdout), collect(process.stderr(), stderr));
      StdinWriter writer = new StdinWriter(process.stdin());
      writer.send(stdin);
      writer.close();
    }

    private Pump collect(InputStream pipe, ByteArrayOutputStream into) {
      Pump.Sink sink =
          (bytes, count) -> {
            if (into.size() > MAX_OUTPUT) {
              throw new AgentException("it printed more than " + (MAX_OUTPUT >> 20) + " MiB");
            }
            into.write(bytes, 0, count);
          };
      Pump pump = new Pump();
      pump.start("probe", pipe, sink, failure::complete);
      return pump;
    }

    void end() {
      Cleanup cleanup = process.stop(STOP_GRACE);
      Pump.drain(process, cleanup, pumps);
      weakestOfProbes = weakest(cleanup);
    }

    Output output() {
      if (failure.isDone()) {
        throw new AgentException("Could not read " + command + ": " + failure.join().getMessage());
      }
      return new Output(
          exit.getNow(ExitStatus.unknown()),
          Text.withoutEscapes(Text.withoutBom(stdout.toString(UTF_8))),
          settings.redactor().apply(Text.withoutEscapes(stderr.toString(UTF_8))));
    }
  }
}
