package dev.agentcli.process.reaper;

import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Deadline;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.ProcessTree;
import dev.agentcli.process.posix.NativeChild;
import dev.agentcli.process.posix.NativeSpawner;
import dev.agentcli.process.posix.PosixPipe;
import dev.agentcli.process.posix.SystemTools;
import dev.agentcli.process.sweep.Mark;
import dev.agentcli.process.sweep.Tracker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts programs under a reaper, on Linux with Perl. */
public final class Reapers {
  private static final Duration START_LIMIT = Duration.ofMinutes(1);
  private static final Duration NUDGE = Duration.ofMillis(500);

  /** The numbers of prctl, setsid, prlimit64, rt_sigprocmask, signalfd4 and execve. */
  private static final Map<String, List<String>> SYSTEM_CALLS =
      Map.of(
          "amd64", List.of("157", "112", "302", "14", "289", "59"),
          "aarch64", List.of("167", "157", "261", "135", "74", "221"));

  /** It hangs up at its end, so that the clean-up need not wait for Perl to tidy up. */
  private final String script = SystemTools.script("reaper.pl") + "close $jvm;";

  private final NativeSpawner spawner;
  private final Path perl;
  private final List<String> systemCalls;
  private final Poller poller;

  private Reapers(NativeSpawner spawner, Path perl, List<String> systemCalls) {
    this.spawner = spawner;
    this.perl = perl;
    this.systemCalls = systemCalls;
    poller = new Poller(spawner.libc());
  }

  /** Empty on a processor whose system calls are not known. */
  public static Optional<Reapers> with(NativeSpawner spawner, Path perl) {
    return Optional.ofNullable(SYSTEM_CALLS.get(System.getProperty("os.arch")))
        .map(calls -> new Reapers(spawner, perl, calls));
  }

  /** Empty if this Perl or this kernel cannot be a reaper. The program was not started then. */
  public Optional<ProcessTree> start(Invocation invocation, Mark mark, Tracker tracker)
      throws IOException {
    Optional<Reaper> spawned = spawn(mark);
    if (spawned.isEmpty()) {
      return Optional.empty();
    }
    Reaper reaper = spawned.get();
    reaper.sendCommand(
        spawner.libc(), mark.limits().isEmpty() ? mark.addTo(invocation) : invocation);
    Deadline deadline = Deadline.after(START_LIMIT);
    while (!Background.await(reaper.settled, NUDGE) && !deadline.hasPassed()) {
      reaper.resume();
    }
    if (!reaper.settled.isDone() || reaper.execError() != 0) {
      reaper.killAll();
      reaper.child().pipes().close();
      Background.await(reaper.gone, NUDGE);
      throw invocation.failure(
          reaper.execError() != 0
              ? spawner.libc().strerror(reaper.execError())
              : "it did not start within " + START_LIMIT.toSeconds() + " s");
    }
    if (reaper.programPid() == 0) {
      reaper.child().discard();
      return Optional.empty();
    }
    return Optional.of(new ReapedTree(reaper, mark, tracker));
  }

  private Optional<Reaper> spawn(Mark mark) throws IOException {
    List<String> arguments = new ArrayList<>(List.of("-f", "-e", script));
    arguments.addAll(systemCalls);
    mark.limits().forEach(limit -> arguments.add(limit.toString()));
    List<PosixPipe> ends = PosixPipe.socketPair(spawner.libc());
    NativeChild child = null;
    try {
      child = spawner.spawn(Invocation.tool(perl, arguments), List.of(ends.get(1)));
      Reaper reaper = new Reaper(child, ends.get(0));
      poller.listen(ends.get(0), reaper::listen);
      return Optional.of(reaper);
    } catch (IOException | OutOfMemoryError e) {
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
