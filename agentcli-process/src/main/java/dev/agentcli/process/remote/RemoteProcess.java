package dev.agentcli.process.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Deadline;
import dev.agentcli.process.posix.NativeChild;
import dev.agentcli.process.posix.NativeText;
import dev.agentcli.process.reaper.Reaper;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A run under a reaper on the far side. Its first stream is the reaper's socket. */
final class RemoteProcess implements RunningProcess {
  private static final int LONGEST_LINE = 4096;
  private static final Duration START_LIMIT = Duration.ofMinutes(1);
  private static final Duration NUDGE = Duration.ofMillis(500);
  private static final Duration PATIENCE = Duration.ofSeconds(15);
  private static final Duration PATIENCE_ON_RETRY = Duration.ofMillis(250);

  /** A supervisor that has lost its link gives a program this long to save its session. */
  private static final Duration PATIENCE_AFTER_LOSS = Duration.ofSeconds(5);

  private final Link link;
  private final RemoteMachine machine;
  private final Path folder;
  private final Channel control;
  private final Channel stdin;
  private final Channel stdout;
  private final Channel stderr;
  private final CompletableFuture<Boolean> executed = new CompletableFuture<>();
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();

  /** Completes with the far side's word that nothing is left, or false if the link ended first. */
  private final CompletableFuture<Boolean> gone = new CompletableFuture<>();

  private final AtomicBoolean asked = new AtomicBoolean();
  private final AtomicBoolean holdsLink = new AtomicBoolean(true);
  private final StringBuilder line = new StringBuilder();
  private volatile long pid;
  private volatile long reaper;
  private volatile String refusal = "the far side could not start it";
  private volatile @Nullable String lost;
  private volatile @Nullable Cleanup cleanup;

  private RemoteProcess(Link link, RemoteMachine machine) {
    this.link = link;
    this.machine = machine;
    folder = link.system().temporary().resolve("agentcli-" + UUID.randomUUID());
    long id = link.nextId(4);
    control = link.channel(id);
    stdin = link.channel(id + 1);
    stdout = link.channel(id + 2);
    stderr = link.channel(id + 3);
    control.divertTo(this::listen);
    link.watch(id, this::ended);
  }

  static RemoteProcess start(Command command, Links links, RemoteMachine machine)
      throws IOException {
    Map<String, String> inherited =
        command.inheritsEnvironment() ? machine.environment() : Map.of();
    RemoteProcess process = new RemoteProcess(links.acquire(), machine);
    try {
      process.execute(command, inherited);
      return process;
    } catch (IOException | RuntimeException e) {
      process.close();
      throw e;
    }
  }

  private void execute(Command command, Map<String, String> inherited) throws IOException {
    List<Object> fields = new ArrayList<>(List.of(control.id(), folder));
    command.privateFiles().forEach((name, text) -> fields.addAll(List.of(name, text)));
    Link.Pending started = link.ask("start", fields);
    control.send(message(command, inherited));
    Frame answer = started.get();
    if (answer.isError()) {
      gone.complete(true);
      answer.orThrow("Cannot make its private files");
    }
    reaper = answer.number(0);
    // Anything sent to a reaper wakes it, and the program may have stopped it.
    Deadline deadline = Deadline.after(START_LIMIT);
    while (!Background.await(executed, NUDGE) && !deadline.hasPassed()) {
      control.send(new byte[0]);
    }
    if (!executed.getNow(false)) {
      throw new IOException(
          "Cannot run " + PathText.of(command.program()) + ": " + lost().orElse(refusal));
    }
  }

  private byte[] message(Command command, Map<String, String> inherited) {
    Map<String, String> variables = new HashMap<>(inherited);
    command.unsetVariables().forEach(variables::remove);
    command
        .variables()
        .forEach((name, value) -> variables.put(name, Command.resolve(value, folder)));
    return Reaper.message(
        command.directory().orElse(folder.resolve(".cwd")),
        Stream.concat(
                Stream.of(NativeText.of(command.program())),
                command.arguments().stream()
                    .map(argument -> Command.resolve(argument, folder).getBytes(UTF_8)))
            .toList(),
        variables.entrySet().stream()
            .map(variable -> (variable.getKey() + "=" + variable.getValue()).getBytes(UTF_8))
            .toList());
  }

  private void listen(byte[] bytes) {
    for (byte next : bytes) {
      if (next == '\n') {
        heard(line.toString().split(" ", 3));
        line.setLength(0);
      } else if (line.length() < LONGEST_LINE) {
        line.append((char) next);
      }
    }
  }

  private void heard(String[] words) {
    switch (words[0]) {
      case "pid" -> pid = Long.parseLong(words[1]);
      case "failed" -> {
        refusal = words[2];
        executed.complete(false);
      }
      case "running" -> executed.complete(true);
      case "exit" -> exit.complete(NativeChild.decode(Integer.parseInt(words[1])));
      default -> {
        // "empty" is followed by the supervisor's own word, once the files are gone too.
      }
    }
  }

  private void ended(Frame frame) {
    boolean proved = frame.word().equals("gone");
    if (!proved && !gone.isDone()) {
      lost = frame.text(0);
    }
    stdin.refuseWrites("The program has ended");
    // A program can kill its reaper before that has reported the start.
    executed.complete(proved && pid != 0);
    exit.complete(ExitStatus.unknown());
    gone.complete(proved);
  }

  @Override
  public long pid() {
    return pid;
  }

  @Override
  public Optional<Path> privateFolder() {
    return Optional.of(folder);
  }

  @Override
  public Optional<String> lost() {
    return Optional.ofNullable(lost);
  }

  @Override
  public OutputStream stdin() {
    return stdin.output();
  }

  @Override
  public InputStream stdout() {
    return stdout.input();
  }

  @Override
  public InputStream stderr() {
    return stderr.input();
  }

  @Override
  public CompletableFuture<ExitStatus> onExit() {
    return exit.copy();
  }

  @Override
  public Cleanup stop(Duration grace) {
    if (cleanup == null && grace.compareTo(Duration.ZERO) > 0) {
      if (!exit.isDone() && asked.compareAndSet(false, true)) {
        control.send(new byte[] {'t'});
      }
      Background.await(exit, grace);
    }
    return kill();
  }

  private synchronized Cleanup kill() {
    Cleanup before = cleanup;
    if (before != null && before.isClean()) {
      return before;
    }
    control.endOutput();
    Cleanup result;
    if (!Background.await(gone, before == null ? PATIENCE : PATIENCE_ON_RETRY)) {
      result = Cleanup.unconfirmed(List.of(), "The far side has not said that they have ended");
    } else if (gone.join()) {
      result = Cleanup.confirmed();
    } else {
      result = afterLoss(before == null ? PATIENCE_AFTER_LOSS : Duration.ZERO);
    }
    cleanup = result;
    machine.changed();
    Stream.of(stdin, stdout, stderr).forEach(pipe -> pipe.fail("The program was stopped"));
    if (gone.isDone()) {
      control.close();
    }
    if (holdsLink.getAndSet(false)) {
      link.release();
    }
    return result;
  }

  /** A run's folder goes only after its last process, so a new link can still get the proof. */
  private Cleanup afterLoss(Duration patience) {
    String reason = link.ended.join();
    if (link.connection().remove()) {
      return Cleanup.swept(reason + ", and the container was removed");
    }
    try {
      for (Deadline deadline = Deadline.after(patience);
          !link.makesMachine();
          Background.pause(PATIENCE_ON_RETRY)) {
        machine.changed();
        if (machine.kind(folder).isEmpty() && !reaperRuns()) {
          return Cleanup.confirmed();
        } else if (deadline.hasPassed()) {
          break;
        }
      }
    } catch (AgentException stillUnreachable) {
      // The next stop tries again.
    }
    return Cleanup.unconfirmed(List.of(), reason);
  }

  /** The program may have removed the folder itself. */
  private boolean reaperRuns() {
    Path commandLine = Path.of("/proc").resolve(PathText.parse(reaper + "/cmdline"));
    try (InputStream in = machine.open(commandLine, 0)) {
      return new String(in.readNBytes(64), UTF_8).startsWith("agentcli-holder");
    } catch (IOException noSuchProcess) {
      return false;
    }
  }

  @Override
  public void close() {
    if (cleanup == null) {
      kill();
    }
    Stream.of(stdin, stdout, stderr).forEach(Channel::close);
  }
}
