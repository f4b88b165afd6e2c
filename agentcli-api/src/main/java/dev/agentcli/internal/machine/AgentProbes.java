package dev.agentcli.internal.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.io.Pipes;
import dev.agentcli.internal.io.Pump;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.io.Text;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Probes that run through the agent's launcher, and end when the turn is stopped. */
public final class AgentProbes extends FileProbes {
  /** The turn was cancelled or timed out before its process started. */
  public static final class Stopped extends AgentException {
    Stopped() {
      super("Interrupted while waiting for the CLI");
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(AgentProbes.class);
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final Duration STALL = Duration.ofSeconds(5);
  private static final Duration STOP_GRACE = Duration.ofSeconds(2);
  private static final int MAX_OUTPUT = 32 << 20;

  private final Settings settings;
  private final Set<String> passedChecks;
  private final Secrets secrets;
  private final Survivors survivors;
  private final CompletableFuture<Verdict> stop;
  private final Optional<Path> privateFolder;
  private volatile Cleanup weakest = Cleanup.confirmed();

  AgentProbes(
      Settings settings,
      Set<String> passedChecks,
      Secrets secrets,
      Survivors survivors,
      CompletableFuture<Verdict> stop,
      Optional<Path> privateFolder) {
    this.settings = settings;
    this.passedChecks = passedChecks;
    this.secrets = secrets;
    this.survivors = survivors;
    this.stop = stop;
    this.privateFolder = privateFolder;
  }

  /** The same probes for the protocol of this process, which can read its private files. */
  public AgentProbes of(RunningProcess process) {
    return new AgentProbes(
        settings, passedChecks, secrets, survivors, stop, process.privateFolder());
  }

  /** Starts any command in the agent's environment. */
  public RunningProcess launch(Command command) {
    checkNotStopped();
    LOG.debug("Starting {}", command);
    secrets.addCredentials(command.variables());
    try {
      Command own =
          command.toBuilder().secrets(secrets.values()).stopAtShutdown(!settings.grouped).build();
      return settings.launcher.launch(settings.cliEnvironment().applyTo(own, machine()));
    } catch (IOException e) {
      throw new AgentException(
          "Could not start " + PathText.of(command.program()) + ": " + e.getMessage(), e);
    }
  }

  /** The weakest evidence of these probes so far. */
  public Cleanup evidence() {
    return weakest;
  }

  @Override
  public Output run(Command command, String stdin) {
    return runAll(List.of(command), stdin, false).get(0);
  }

  @Override
  public List<Output> runAll(List<Command> commands) {
    return runAll(commands, "", false);
  }

  @Override
  public List<Output> describe(List<Command> commands, List<String> conditions) {
    checkNotStopped();
    return new StoredHelp(settings).outputs(commands, conditions, () -> runAll(commands, "", true));
  }

  private List<Output> runAll(List<Command> commands, String stdin, boolean repeatable) {
    List<Probe> probes = new ArrayList<>();
    boolean exited;
    Scheduler.Timer reserved = settings.scheduler.reserve();
    try {
      for (Command command : commands) {
        Probe probe = new Probe(command);
        probes.add(probe);
        probe.start(stdin);
      }
      exited = probes.stream().allMatch(probe -> probe.awaitExit(repeatable));
    } finally {
      probes.forEach(Probe::end);
      reserved.cancel();
    }
    // Node can deadlock as it exits. Only an exit shows that the output is whole, so ask again.
    return exited ? probes.stream().map(Probe::output).toList() : runAll(commands, stdin, false);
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

  /** Whether the condition came in time. */
  boolean await(CompletableFuture<?> condition, Duration limit) {
    CompletableFuture<Void> late = new CompletableFuture<>();
    Scheduler.Timer timer = settings.scheduler.after(limit, () -> late.complete(null));
    try {
      CompletableFuture.anyOf(condition, stop, late).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (ExecutionException e) {
      throw new AssertionError(e);
    } finally {
      timer.cancel();
    }
    checkNotStopped();
    return condition.isDone();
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
    return settings.variables();
  }

  @Override
  public Machine machine() {
    return settings.machine();
  }

  @Override
  public void secret(String name, String value) {
    secrets.add(name, value);
  }

  @Override
  public Optional<Path> privateFile(String name) {
    return privateFolder.map(folder -> PathText.resolve(folder, name));
  }

  private final class Probe {
    private final Command command;
    private final Pipes pipes;
    private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    Probe(Command command) {
      this.command = command;
      pipes = new Pipes(launch(command), settings.scheduler);
    }

    void start(String stdin) {
      pipes.start(into(stdout), into(stderr), failure::complete);
      if (!stdin.isEmpty()) {
        pipes.stdin().send(stdin);
      }
      pipes.stdin().close();
    }

    private static Pump.Sink into(ByteArrayOutputStream output) {
      return (bytes, count) -> {
        if (output.size() > MAX_OUTPUT) {
          throw new AgentException("it printed more than " + (MAX_OUTPUT >> 20) + " MiB");
        }
        output.write(bytes, 0, count);
      };
    }

    /** Returns false if {@code orStall} is set and the program has printed and gone silent. */
    boolean awaitExit(boolean orStall) {
      CompletableFuture<?> ended = CompletableFuture.anyOf(pipes.exit(), failure);
      for (long left = TIMEOUT.dividedBy(STALL); left > 0; left--) {
        if (await(ended, STALL)) {
          return true;
        }
        if (orStall && stdout.size() > 0 && pipes.silentNanos() >= STALL.toNanos()) {
          LOG.debug("{} has printed, and does not exit", command);
          return false;
        }
      }
      throw new AgentException(command + " did not end within " + TIMEOUT.toSeconds() + " s");
    }

    void end() {
      Cleanup cleanup = pipes.close(STOP_GRACE);
      survivors.add(pipes, cleanup);
      weakest = Survivors.weaker(weakest, cleanup);
    }

    Output output() {
      if (failure.isDone()) {
        throw new AgentException("Could not read " + command + ": " + failure.join().getMessage());
      }
      return new Output(
          pipes.exit().getNow(ExitStatus.unknown()),
          Text.withoutEscapes(Text.withoutBom(stdout.toString(UTF_8))),
          secrets.mask(Text.withoutEscapes(stderr.toString(UTF_8))));
    }
  }
}
