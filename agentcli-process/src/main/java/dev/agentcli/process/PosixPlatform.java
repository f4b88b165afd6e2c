package dev.agentcli.process;

import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.os.ProcessTree;
import dev.agentcli.process.os.Spawner;
import dev.agentcli.process.os.Watchdog;
import dev.agentcli.process.posix.JdkChild;
import dev.agentcli.process.posix.NativeSpawner;
import dev.agentcli.process.posix.SystemTools;
import dev.agentcli.process.reaper.Reapers;
import dev.agentcli.process.sweep.LimitMarker;
import dev.agentcli.process.sweep.Mark;
import dev.agentcli.process.sweep.Marks;
import dev.agentcli.process.sweep.ProcTable;
import dev.agentcli.process.sweep.ProcessTable;
import dev.agentcli.process.sweep.PsTable;
import dev.agentcli.process.sweep.SweptTree;
import dev.agentcli.process.sweep.Tracker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Linux, macOS and other POSIX systems: each run gets the strongest means that the host has. */
final class PosixPlatform implements Platform {
  private static final Logger LOG = LoggerFactory.getLogger(PosixPlatform.class);

  private final Optional<NativeSpawner> natives;
  private final Optional<Reapers> reapers;
  private final String whyNoReaper;
  private final LimitMarker marker;
  private final Marks marks;
  private final Watchdog watchdog;
  private final Tracker tracker;

  /** With {@code linux} false, only what macOS has too is used. */
  PosixPlatform(
      boolean linux, Optional<NativeSpawner> loaded, Function<String, Optional<Path>> tools) {
    Optional<Path> perl = tools.apply("perl");
    reapers = loaded.filter(any -> linux).flatMap(jna -> perl.flatMap(p -> Reapers.with(jna, p)));
    natives = loaded.filter(NativeSpawner::hasChdir);
    Spawner spawner = loaded.isPresent() ? loaded.get() : PosixPlatform::spawnToolWithoutJna;
    ProcessTable table;
    if (linux) {
      ProcTable proc = new ProcTable();
      marks = new Marks(proc.inheritedLimit());
      table = proc;
      whyNoReaper = loaded.isPresent() ? "Perl cannot be a reaper here" : "JNA cannot load";
    } else {
      marks = new Marks(0);
      whyNoReaper = "This system cannot prove that no process is left";
      table =
          new PsTable(spawner, pid -> loaded.map(jna -> jna.libc().getsid((int) pid)).orElse(-1));
    }
    marker = new LimitMarker(tools.apply("prlimit"), table);
    String script = SystemTools.script("watchdog.sh");
    String host = marks.host();
    watchdog =
        new Watchdog(
            host,
            spawner,
            folders ->
                Invocation.tool(
                    Path.of("/bin/sh"),
                    List.of(
                        "-c",
                        script,
                        "agentcli-watchdog",
                        table.name(),
                        host,
                        folders.toString())));
    tracker = new Tracker(table, watchdog);
  }

  static PosixPlatform detect() {
    return new PosixPlatform(LINUX, loadNatives(), SystemTools::find);
  }

  private static Optional<NativeSpawner> loadNatives() {
    try {
      return Optional.of(NativeSpawner.load());
    } catch (LinkageError e) {
      LOG.warn("JNA cannot load, so clean-up is at best SWEPT: {}", e.toString());
      return Optional.empty();
    }
  }

  /** In a session of its own where possible, to survive the killing of the JVM's whole group. */
  private static Child spawnToolWithoutJna(Invocation invocation) throws IOException {
    return JdkChild.spawn(SystemTools.find("setsid").map(invocation::behind).orElse(invocation));
  }

  @Override
  public Watchdog watchdog() {
    return watchdog;
  }

  @Override
  public ProcessTree start(Invocation invocation) throws IOException {
    Mark mark = marks.next();
    if (reapers.isPresent()) {
      Optional<ProcessTree> reaped = reapers.get().start(invocation, mark, tracker);
      if (reaped.isPresent()) {
        return reaped.get();
      }
    }
    try {
      Child child = marker.spawn(mark.addTo(invocation), mark, natives);
      return new SweptTree(child, mark, tracker, whyNoReaper);
    } catch (OutOfMemoryError noThread) {
      // ProcessBuilder starts the program first, and then the thread that waits for it.
      tracker.sweepUnknown(mark);
      throw noThread;
    }
  }
}
