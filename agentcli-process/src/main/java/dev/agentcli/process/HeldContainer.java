package dev.agentcli.process;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A run under a holder. If the holder is killed, what remains is found by its mark. */
final class HeldContainer implements Container {
  private static final Duration HOLDER_ALONE = Duration.ofSeconds(1);
  private static final Duration LAST_WORD = Duration.ofMillis(100);

  private final Holder holder;
  private final Tracker tracker;
  private final Family underHolder;
  private final Family orphans;
  private final CompletableFuture<Boolean> proved;
  private volatile Optional<ProcessHandle> orphanedProgram = Optional.empty();

  HeldContainer(Holder holder, Mark mark, Tracker tracker) {
    this.holder = holder;
    this.tracker = tracker;
    underHolder = Family.below(holder.child().pid(), mark, tracker.table());
    orphans = Family.of(holder.programPid(), mark, tracker.table());
    proved = holder.gone.thenApply(this::holderGone);
  }

  private boolean holderGone(boolean empty) {
    underHolder.rootEnded();
    if (!empty) {
      if (holder.exit.isDone()) {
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
            holder.exit.complete(ExitStatus.unknown());
          }
          return holder.exit.isDone();
        });
  }

  @Override
  public long pid() {
    return holder.programPid();
  }

  @Override
  public Pipes pipes() {
    return holder.child().pipes();
  }

  @Override
  public CompletableFuture<ExitStatus> exit() {
    return holder.exit;
  }

  @Override
  public void ask() {
    orphanedProgram.ifPresentOrElse(ProcessHandle::destroy, holder::terminateProgram);
  }

  @Override
  public Cleanup kill(Duration patience) {
    if (!proved.isDone()) {
      holder.killAll();
    }
    if (!Background.await(proved, Collections.min(List.of(patience, HOLDER_ALONE)))) {
      // The holder cannot reach past a child that it may not kill, or that is slow to die.
      Cleanup found = underHolder.sweep(patience, "");
      holder.resume();
      if (!Background.await(proved, found.pids().isEmpty() ? patience : LAST_WORD)) {
        return found.isClean()
            ? Cleanup.unconfirmed(List.of(holder.child().pid()), "The holder still has a child")
            : found;
      }
    }
    if (proved.join()) {
      return Cleanup.confirmed();
    }
    return tracker.sweep(orphans, patience, "The run's holder was killed");
  }
}
