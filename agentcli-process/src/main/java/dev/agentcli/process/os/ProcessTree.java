package dev.agentcli.process.os;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** One program and everything that it starts. */
public interface ProcessTree {
  long pid();

  Pipes pipes();

  /** Completes when the program itself has ended. */
  CompletableFuture<ExitStatus> exit();

  /** The processes that are alive now, if they can be listed for sure. */
  default Optional<Set<Long>> living() {
    return Optional.empty();
  }

  /** Asks the program to end. It does not wait, and does nothing if the program has ended. */
  void ask();

  /** Kills every process and waits about this long for proof. Never called after a clean result. */
  Cleanup kill(Duration patience);
}
