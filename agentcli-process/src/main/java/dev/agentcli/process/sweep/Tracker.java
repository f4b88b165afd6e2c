package dev.agentcli.process.sweep;

import dev.agentcli.Cleanup;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Watchdog;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the runs that have no reaper, so that a process is still known after it has lost its
 * parent and its mark. One thread reads one table for all of them, and tells the watchdog.
 */
public final class Tracker {
  private static final Logger LOG = LoggerFactory.getLogger(Tracker.class);
  private static final Duration INTERVAL = Duration.ofMillis(200);

  private static final Duration UNKNOWN_PATIENCE = Duration.ofSeconds(10);

  /** Where a table is slow to read, the pause is this many times as long as the reading. */
  private static final int REST = 10;

  private final ProcessTable table;
  private final Watchdog watchdog;
  private final Set<RunProcesses> runs = new HashSet<>();
  private boolean running;

  public Tracker(ProcessTable table, Watchdog watchdog) {
    this.table = table;
    this.watchdog = watchdog;
  }

  public ProcessTable table() {
    return table;
  }

  public synchronized void add(RunProcesses processes) {
    runs.add(processes);
    if (!ensureRunning()) {
      Background.until(this::ensureRunning);
    }
  }

  /** A sweep runs on its caller's thread, so a run can go on while no thread can be had. */
  private synchronized boolean ensureRunning() {
    try {
      if (!running && !runs.isEmpty()) {
        Background.thread("tracker", this::run).start();
        running = true;
      }
      return true;
    } catch (OutOfMemoryError noThread) {
      return false;
    }
  }

  /** Kills whatever carries the mark of a run whose program's id was never learnt. */
  public void sweepUnknown(Mark mark) {
    RunProcesses.marked(mark, table).sweep(UNKNOWN_PATIENCE, "");
  }

  /** Sweeps a run, and stops following it if that left nothing. */
  public Cleanup sweep(RunProcesses processes, Duration patience, String reason) {
    Cleanup cleanup = processes.sweep(patience, reason);
    if (cleanup.isClean()) {
      synchronized (this) {
        runs.remove(processes);
      }
    }
    return cleanup;
  }

  private synchronized List<RunProcesses> nextRound() {
    running = !runs.isEmpty();
    return List.copyOf(runs);
  }

  private void run() {
    for (List<RunProcesses> round = nextRound(); !round.isEmpty(); round = nextRound()) {
      long taken = System.nanoTime();
      try {
        List<ProcessTable.Entry> all = table.list();
        round.forEach(processes -> processes.observe(all, taken));
        watchdog.tell(
            round.stream()
                .flatMap(processes -> processes.identities().stream())
                .sorted()
                .collect(Collectors.joining(" ")));
      } catch (IOException e) {
        LOG.debug("Processes could not be listed", e);
      }
      long rest = Math.min(REST * (System.nanoTime() - taken), REST * INTERVAL.toNanos());
      Background.pause(Duration.ofNanos(Math.max(INTERVAL.toNanos(), rest)));
    }
  }
}
