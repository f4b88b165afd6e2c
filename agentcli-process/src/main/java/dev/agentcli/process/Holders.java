package dev.agentcli.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts programs under a holder, on Linux with Perl. */
final class Holders {
  private static final String SCRIPT = PosixPlatform.script("holder.pl");
  private static final Duration START_LIMIT = Duration.ofMinutes(1);
  private static final Duration NUDGE = Duration.ofMillis(500);

  /** The numbers of prctl, setsid, prlimit64, rt_sigprocmask, signalfd4 and execve. */
  private static final Map<String, List<String>> SYSTEM_CALLS =
      Map.of(
          "amd64", List.of("157", "112", "302", "14", "289", "59"),
          "aarch64", List.of("167", "157", "261", "135", "74", "221"));

  private final NativeSpawner spawner;
  private final Path perl;
  private final List<String> systemCalls;
  private final Poller poller;

  private Holders(NativeSpawner spawner, Path perl, List<String> systemCalls) {
    this.spawner = spawner;
    this.perl = perl;
    this.systemCalls = systemCalls;
    poller = new Poller(spawner.libc());
  }

  /** Empty on a processor whose system calls are not known. */
  static Optional<Holders> with(NativeSpawner spawner, Path perl) {
    return Optional.ofNullable(SYSTEM_CALLS.get(System.getProperty("os.arch")))
        .map(calls -> new Holders(spawner, perl, calls));
  }

  /** Empty if this Perl or this kernel cannot be a holder. The program was not started then. */
  Optional<Container> start(Invocation invocation, Mark mark, Tracker tracker) throws IOException {
    Optional<Holder> spawned = spawn(mark);
    if (spawned.isEmpty()) {
      return Optional.empty();
    }
    Holder holder = spawned.get();
    holder.sendCommand(
        spawner.libc(), mark.limits().isEmpty() ? mark.addTo(invocation) : invocation);
    Deadline deadline = Deadline.after(START_LIMIT);
    while (!Background.await(holder.settled, NUDGE) && !deadline.hasPassed()) {
      holder.resume();
    }
    if (!holder.settled.isDone() || holder.execError() != 0) {
      holder.killAll();
      holder.child().pipes().close();
      Background.await(holder.gone, NUDGE);
      throw invocation.failure(
          holder.execError() != 0
              ? spawner.libc().strerror(holder.execError())
              : "it did not start within " + START_LIMIT.toSeconds() + " s");
    }
    if (holder.programPid() == 0) {
      holder.child().discard();
      return Optional.empty();
    }
    return Optional.of(new HeldContainer(holder, mark, tracker));
  }

  private Optional<Holder> spawn(Mark mark) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-f", "-e", SCRIPT));
    arguments.addAll(systemCalls);
    mark.limits().forEach(limit -> arguments.add(limit.toString()));
    List<Descriptor> ends = Descriptor.socketPair(spawner.libc());
    NativeChild child = null;
    try {
      child = spawner.spawn(Invocation.tool(perl, arguments), List.of(ends.get(1)));
      Holder holder = new Holder(child, ends.get(0));
      poller.listen(ends.get(0), holder::listen);
      return Optional.of(holder);
    } catch (IOException e) {
      ends.get(0).close();
      if (child != null) {
        child.discard();
      }
      if (Files.isExecutable(perl)) {
        throw e;
      }
      return Optional.empty();
    } finally {
      ends.get(1).close();
    }
  }
}
