package dev.agentcli.process.windows;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Child;
import dev.agentcli.process.os.Deadline;
import dev.agentcli.process.os.Pipes;
import dev.agentcli.process.os.ProcessTree;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A run on Windows. */
record JobTree(Job job, Child child, CompletableFuture<ExitStatus> exit) implements ProcessTree {
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(2);

  @Override
  public long pid() {
    return child.pid();
  }

  @Override
  public Pipes pipes() {
    return child.pipes();
  }

  @Override
  public void ask() {
    child.terminate();
  }

  @Override
  public Cleanup kill(Duration patience) {
    Deadline deadline = Deadline.after(patience);
    for (job.terminate(); !job.isEmpty(); job.terminate()) {
      if (deadline.hasPassed()) {
        return Cleanup.unconfirmed(job.pids(), "They did not end when their job was terminated");
      }
      Background.pause(BETWEEN_LOOKS);
    }
    job.close();
    return Cleanup.confirmed();
  }
}
