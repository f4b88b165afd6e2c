package dev.agentcli.process.sweep;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Pipes;
import dev.agentcli.process.os.ProcessTree;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A run with no reaper: its processes have to be searched for, so it is at best SWEPT. */
public final class SweptTree implements ProcessTree {
  private final Child child;
  private final RunProcesses processes;
  private final Tracker tracker;
  private final String reason;
  private final CompletableFuture<ExitStatus> exit;

  /** The reason says why there is no reaper. */
  public SweptTree(Child child, Mark mark, Tracker tracker, String reason) {
    this.child = child;
    this.tracker = tracker;
    this.reason = reason;
    processes = RunProcesses.of(child.pid(), mark, tracker.table());
    tracker.add(processes);
    exit = child.watch().whenComplete((status, failure) -> processes.rootEnded());
  }

  @Override
  public long pid() {
    return child.pid();
  }

  @Override
  public Pipes pipes() {
    return child.pipes();
  }

  @Override
  public CompletableFuture<ExitStatus> exit() {
    return exit;
  }

  @Override
  public void ask() {
    if (!exit.isDone()) {
      // Its children are easiest to recognise while it is still their parent.
      processes.look();
      child.terminate();
    }
  }

  @Override
  public Cleanup kill(Duration patience) {
    Cleanup cleanup = tracker.sweep(processes, patience, reason);
    child.kill();
    return cleanup;
  }
}
