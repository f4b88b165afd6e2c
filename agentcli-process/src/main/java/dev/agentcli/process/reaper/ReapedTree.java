package dev.agentcli.process.reaper;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Pipes;
import dev.agentcli.process.os.ProcessTree;
import dev.agentcli.process.sweep.Mark;
import dev.agentcli.process.sweep.ProcTable;
import dev.agentcli.process.sweep.RunProcesses;
import dev.agentcli.process.sweep.Tracker;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** A run under a reaper. If the reaper is killed, what remains is found by its mark. */
final class ReapedTree implements ProcessTree {
  private static final Duration REAPER_ALONE = Duration.ofSeconds(1);
  private static final Duration LAST_WORD = Duration.ofMillis(100);

  private final Reaper reaper;
  private final Tracker tracker;
  private final RunProcesses underReaper;
  private final RunProcesses orphans;
  private final CompletableFuture<Boolean> proved;
  private volatile Optional<ProcessHandle> orphanedProgram = Optional.empty();

  ReapedTree(Reaper reaper, Mark mark, Tracker tracker) {
    this.reaper = reaper;
    this.tracker = tracker;
    underReaper = RunProcesses.below(reaper.child().pid(), mark, tracker.table());
    orphans = RunProcesses.of(reaper.programPid(), mark, tracker.table());
    proved = reaper.gone.thenApply(this::reaperGone);
  }

  private boolean reaperGone(boolean empty) {
    underReaper.rootEnded();
    if (!empty) {
      if (reaper.exit.isDone()) {
        orphans.forgetRoot();
      } else {
        followOrphanedProgram();
      }
      tracker.add(orphans);
    }
    return empty;
  }

  /** Its status now goes to another parent, so only the fact of its end can be seen. */
  private void followOrphanedProgram() {
    Optional<ProcessHandle> program = ProcessHandle.of(pid());
    orphanedProgram = program;
    Background.until(
        () -> {
          if (program.filter(ProcessHandle::isAlive).isEmpty() || !ProcTable.isLive(pid())) {
            orphans.rootEnded();
            reaper.exit.complete(ExitStatus.unknown());
          }
          return reaper.exit.isDone();
        });
  }

  @Override
  public Optional<Set<Long>> living() {
    return ProcessHandle.of(reaper.child().pid())
        .filter(root -> !reaper.gone.isDone())
        .map(root -> root.descendants().map(ProcessHandle::pid).collect(Collectors.toSet()));
  }

  @Override
  public long pid() {
    return reaper.programPid();
  }

  @Override
  public Pipes pipes() {
    return reaper.child().pipes();
  }

  @Override
  public CompletableFuture<ExitStatus> exit() {
    return reaper.exit;
  }

  @Override
  public void ask() {
    orphanedProgram.ifPresentOrElse(ProcessHandle::destroy, reaper::terminateProgram);
  }

  @Override
  public Cleanup kill(Duration patience) {
    if (!proved.isDone()) {
      reaper.killAll();
    }
    if (!Background.await(proved, Collections.min(List.of(patience, REAPER_ALONE)))) {
      // The reaper cannot reach past a child that it may not kill, or that is slow to die.
      Cleanup found = underReaper.sweep(patience, "");
      reaper.resume();
      if (!Background.await(proved, found.pids().isEmpty() ? patience : LAST_WORD)) {
        return found.isClean()
            ? Cleanup.unconfirmed(List.of(reaper.child().pid()), "The reaper still has a child")
            : found;
      }
    }
    if (proved.join()) {
      return Cleanup.confirmed();
    }
    return tracker.sweep(orphans, patience, "The run's reaper was killed");
  }
}
