package dev.agentcli.testkit.internal.fake;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.agentcli.Failure;
import dev.agentcli.Session;
import dev.agentcli.Usage;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.internal.Arrivals;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.TurnOver;
import dev.agentcli.testkit.internal.cli.CallBuilder;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.cli.FakeState;
import dev.agentcli.testkit.internal.record.Recording;
import dev.agentcli.testkit.internal.record.Replayer;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import dev.agentcli.testkit.internal.relay.RelayServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

/** Behind a fake agent: gives each of its processes a script, and notes what they did. */
public final class FakeAgentServer {
  /** How long a process that is on its way out may take. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final int UNSCRIPTED = 64;

  public final FakeState state = new FakeState(this::takeSessionFailure, this::home);

  private final String engine;
  private final Optional<Engine> driver;
  private final Optional<Dialect> dialect;
  private final Optional<Recording> recording;
  private final RelayServer.Endpoint endpoint;

  private final Semaphore daemons = new Semaphore(0);

  private final Queue<Steps> scripts = new ArrayDeque<>();
  private Optional<Steps> fallback = Optional.empty();
  private String announced = "";
  private final List<Call> calls = new ArrayList<>();
  private final List<Connection> processes = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  private FakeAgentServer(
      String engine,
      Optional<Engine> driver,
      Optional<Dialect> dialect,
      Optional<Recording> recording) {
    this.engine = engine;
    this.driver = driver;
    this.dialect = dialect;
    this.recording = recording;
    endpoint =
        RelayServer.shared().open(dialect.map(Dialect::executable).orElse(engine), this::admit);
  }

  public static FakeAgentServer imitating(Dialect dialect) {
    FakeAgentServer server =
        new FakeAgentServer(
            dialect.engine(), Optional.empty(), Optional.of(dialect), Optional.empty());
    dialect.furnish(server.home());
    return server;
  }

  public static FakeAgentServer imitatingAcp(Engine engine) {
    return new FakeAgentServer(
        engine.descriptor().id(), Optional.of(engine), Optional.of(Dialect.ACP), Optional.empty());
  }

  public static FakeAgentServer replaying(Recording recording) {
    FakeAgentServer server =
        new FakeAgentServer(
            recording.header().string("engine"),
            Optional.empty(),
            Optional.empty(),
            Optional.of(recording));
    server.announceProtocol();
    return server;
  }

  public String engine() {
    return engine;
  }

  /** The engine, if it is one that cannot be looked up by its id. */
  public Optional<Engine> driver() {
    return driver;
  }

  public Optional<Dialect> dialect() {
    return dialect;
  }

  public Path executable() {
    return endpoint.executable();
  }

  public Path home() {
    return endpoint.folder();
  }

  public Set<Failure.Kind> failureKinds() {
    return dialect.map(Dialect::failures).orElse(Set.of());
  }

  public Session newSession(Path directory) {
    String id = dialect.map(Dialect::newSessionId).orElseGet(() -> UUID.randomUUID().toString());
    try {
      Path real = directory.toRealPath();
      state.sessions.put(id, real, Usage.UNKNOWN);
      OptionalLong zero = OptionalLong.of(0);
      Usage none = new Usage(zero, zero, zero, zero, zero, Optional.empty(), false);
      return new Session(engine, id, Optional.of(real), none);
    } catch (IOException e) {
      throw new UncheckedIOException("A session needs a directory that exists", e);
    }
  }

  public synchronized Steps next() {
    Steps script = new Steps(this::announceProtocol);
    scripts.add(script);
    announceProtocol();
    return script;
  }

  public synchronized Steps otherwise() {
    fallback = Optional.of(new Steps(this::announceProtocol));
    announceProtocol();
    return fallback.get();
  }

  public synchronized List<Call> calls() {
    return List.copyOf(calls);
  }

  public Call awaitCall(int index) throws InterruptedException {
    return Arrivals.await(this, calls, index, "Call");
  }

  public synchronized void reset() {
    scripts.clear();
    fallback = Optional.empty();
    announceProtocol();
    calls.clear();
    Stream.of(state.decisions, state.steering, state.answers, state.commands).forEach(Queue::clear);
    state.brokenServers.clear();
  }

  public void close() {
    RelayServer.shared().close(endpoint);
  }

  /** Ends the processes that still run, and gives all that went wrong since the last time. */
  public List<String> takeProblems() {
    long deadline = System.nanoTime() + GRACE.toNanos();
    List<String> found = new ArrayList<>();
    for (Connection process : take(processes)) {
      if (!process.awaitEnd(deadline - System.nanoTime())) {
        found.add(
            process.isDaemon()
                ? "a daemon that outlived its turn"
                : "a process that was left running (close every Turn and Conversation): "
                    + process.arguments());
        process.kill(endpoint.folder());
      }
    }
    found.addAll(take(problems));
    return found;
  }

  private synchronized <T> List<T> take(List<T> list) {
    List<T> taken = List.copyOf(list);
    list.clear();
    return taken;
  }

  private synchronized Runnable admit(Connection process) {
    processes.add(process);
    return process.isDaemon() ? daemons::release : () -> answer(process);
  }

  private void answer(Connection process) {
    try {
      process.exit(statusOf(process));
    } catch (InterruptedException | UncheckedIOException e) {
      // The host has ended the process.
    }
  }

  private int statusOf(Connection process) throws InterruptedException {
    try {
      if (dialect.isPresent()) {
        imitate(process, dialect.get().imitate(process, state));
      } else {
        replay(process, recording.orElseThrow());
      }
      throw new IllegalStateException("The script did not end the process");
    } catch (Exit exit) {
      return exit.status();
    } catch (UncheckedIOException e) {
      throw e;
    } catch (RuntimeException e) {
      String problem =
          e instanceof UnsupportedOperationException ? "" + e.getMessage() : e.toString();
      synchronized (this) {
        problems.add(problem);
      }
      process.errorln(problem);
      return UNSCRIPTED;
    }
  }

  private void imitate(Connection process, FakeCli cli) throws InterruptedException {
    Call call = cli.open();
    if (!cli.knows(call) && !cli.runsUnknownSessions()) {
      note(call);
      throw new Exit(cli.fails(Failure.Kind.SESSION_NOT_FOUND, Optional.empty()));
    }
    while (true) {
      Steps script;
      synchronized (this) {
        int index = note(call);
        Path directory = call.directory();
        script = nextScript().orElseThrow(() -> unscripted(index, directory));
      }
      cli.chat.turnStarts(call.prompt());
      ScriptRun run = new ScriptRun(process, Optional.of(cli), daemons);
      int status = script.play(run, ending -> cli.completes());
      try {
        call = cli.next(status);
      } catch (Exit exit) {
        run.beforeExit();
        throw exit;
      }
    }
  }

  private static UnsupportedOperationException unscripted(int index, Path directory) {
    return new UnsupportedOperationException(
        "No script was queued for call %d, in %s. Add a fake.next() for it"
            .formatted(index, PathText.of(directory)));
  }

  private void replay(Connection process, Recording recorded) throws InterruptedException {
    List<String> arguments = process.arguments();
    Optional<Transcript> probe = recorded.probe(arguments);
    if (probe.isPresent()) {
      throw new Exit(new Replayer(process).play(probe.get(), false));
    } else if (!recorded.isTurn(arguments)) {
      throw answerUnrecorded(process, recorded);
    }
    ScriptRun run = new ScriptRun(process, Optional.empty(), daemons);
    String input = run.awaitOpening(recorded.turn());
    Steps script;
    synchronized (this) {
      note(new CallBuilder(process).build(input));
      script = nextScript().orElseGet(() -> new Steps(this::announceProtocol));
    }
    int status =
        script.play(
            run,
            ending -> {
              throw new TurnOver(ending.replay(recorded.turn()));
            });
    run.beforeExit();
    throw new Exit(status);
  }

  /** A later engine may have probes that the recorded one had not. */
  private Exit answerUnrecorded(Connection process, Recording recorded)
      throws InterruptedException {
    Optional<Dialect> cli = Dialect.of(recorded);
    if (cli.isEmpty()) {
      process.errorln("The fixture has no answer to " + process.arguments());
      return new Exit(1);
    }
    // This exits, unless the command line is a turn's.
    cli.get().imitate(process, state).open();
    throw FakeCli.otherProtocol(process.arguments());
  }

  private synchronized int note(Call call) {
    calls.add(call);
    notifyAll();
    return calls.size() - 1;
  }

  private synchronized Optional<Failure.Kind> takeSessionFailure() {
    Optional<Failure.Kind> kind =
        Optional.ofNullable(scripts.peek()).or(() -> fallback).flatMap(Steps::sessionFailure);
    kind.ifPresent(taken -> nextScript());
    return kind;
  }

  private synchronized Optional<Steps> nextScript() {
    Optional<Steps> script = Optional.ofNullable(scripts.poll()).or(() -> fallback);
    announceProtocol();
    return script;
  }

  /** Tells engines which protocol the next call needs, if it is to replay a fixture. */
  private synchronized void announceProtocol() {
    String needed =
        Optional.ofNullable(scripts.peek())
            .or(() -> fallback)
            .flatMap(Steps::protocol)
            .or(() -> recording.map(Recording::protocol))
            .orElse("");
    if (!needed.equals(announced)) {
      try {
        Path draft = Files.writeString(home().resolve("protocol.new"), needed);
        Files.move(draft, executable().resolveSibling(Installation.PROTOCOL_FILE), ATOMIC_MOVE);
        announced = needed;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
