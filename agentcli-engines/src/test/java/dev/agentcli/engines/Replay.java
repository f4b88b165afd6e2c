package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.testkit.internal.MemoryProcess;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** Runs a real engine and the real loop on given bytes, with no process. */
final class Replay implements ProcessLauncher {
  /** An empty directory that serves as workspace and home where a test needs neither. */
  private static final Path EMPTY = emptyDirectory();

  final List<Event> events = new ArrayList<>();
  final List<Command> turns = new CopyOnWriteArrayList<>();
  private final Wire wire;
  private final Supplier<InputStream> stdout;
  private final CompletableFuture<MemoryProcess> started = new CompletableFuture<>();
  private String stderr = "";
  private int exitCode;
  private boolean staysAlive;
  private Path directory = EMPTY;

  Replay(Wire wire, Supplier<InputStream> stdout) {
    this.wire = wire;
    this.stdout = stdout;
  }

  Replay(Wire wire, byte[] stdout) {
    this(wire, () -> new ByteArrayInputStream(stdout));
  }

  Replay(Wire wire, String stdout) {
    this(wire, stdout.getBytes(UTF_8));
  }

  static Replay of(Wire wire, String... records) {
    return new Replay(wire, wire.lines(records));
  }

  private static Path emptyDirectory() {
    try {
      Path directory = Files.createTempDirectory("agentcli-replay-").toRealPath();
      directory.toFile().deleteOnExit();
      return directory;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Replay exiting(int code, String stderr) {
    exitCode = code;
    this.stderr = stderr;
    return this;
  }

  /** Has the turn's process stay after its output, until it is stopped. */
  Replay stayingAlive() {
    staysAlive = true;
    return this;
  }

  /** Uses root/work as the directory and root/home as the home. */
  Replay under(Path root) throws IOException {
    directory = Files.createDirectories(root.resolve("work")).toRealPath();
    return this;
  }

  Agent.Builder agent() {
    return agent(wire.engine);
  }

  Agent.Builder agent(String engine) {
    String home =
        directory.equals(EMPTY) ? EMPTY.toString() : directory.resolveSibling("home").toString();
    return Agent.builder(engine)
        .launcher(this)
        .directory(directory)
        .cleanEnvironment()
        .environment("HOME", home)
        .environment("USERPROFILE", home);
  }

  TurnResult run() {
    return run(Prompt.of("question"));
  }

  TurnResult run(Prompt prompt) {
    return agent().build().run(prompt, events::add);
  }

  <E extends Event> List<E> events(Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  /** All that the turn's process was sent, once its stdin is closed. */
  String stdin() throws InterruptedException {
    return started.join().readAll();
  }

  /** The outcome in one word: the kind of a failure, or else the outcome itself. */
  static String ending(TurnResult result) {
    return result.failure().map(failure -> failure.kind().name()).orElse(result.outcome().name());
  }

  @Override
  public Lookup find(List<String> names, List<String> places, Map<String, String> environment) {
    return new Lookup(Optional.of(EMPTY.resolve(names.get(0))), List.of());
  }

  @Override
  public RunningProcess launch(Command command) {
    Optional<String> probe = wire.probe(command.arguments(), directory);
    if (probe.isPresent()) {
      return new MemoryProcess(command).printing(stream(probe.get()), stream("")).thenExiting(0);
    }
    turns.add(command);
    return process(command);
  }

  /** The process of a turn. */
  RunningProcess process(Command command) {
    return playedBy(new MemoryProcess(command));
  }

  RunningProcess playedBy(MemoryProcess process) {
    process.printing(stdout.get(), stream(stderr));
    started.complete(process);
    return staysAlive ? process : process.thenExiting(exitCode);
  }

  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(UTF_8));
  }
}
