package dev.agentcli.internal.turn;

import dev.agentcli.Cleanup;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Holds;
import dev.agentcli.internal.machine.Survivors;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A conversation's hold on its directories: while a turn can write to them, and after that while
 * something that a turn left running can. One turn at a time uses it.
 */
final class DirectoryHold {
  private final Survivors survivors;
  private volatile Holds.@Nullable Claim claim;
  private volatile Supplier<Cleanup> leftRunning = Cleanup::confirmed;

  DirectoryHold(Survivors survivors) {
    this.survivors = survivors;
  }

  void acquire(TurnRequest request, AgentProbes probes) {
    if (!request.writableDirectories().isEmpty() && (claim == null || !claim.resume())) {
      Holds.Claim next = new Holds.Claim(request.settings().machine().id());
      claim = next;
      next.acquire(
          request.writableDirectories(), Optional.empty(), request.settings().busyWait, probes);
    }
  }

  /** The turn has run commands that may have outlived it, in a process that stays warm. */
  void watch(CliProcess process) {
    leftRunning =
        () -> {
          Optional<List<Long>> left = process.leftRunning();
          return left.filter(List::isEmpty).isPresent()
              ? Cleanup.confirmed()
              : Cleanup.unconfirmed(left.orElse(List.of()), "its conversation is still open");
        };
  }

  /** A process that was started for this request has ended between turns, when nothing is held. */
  void keepFor(TurnRequest request, Cleanup cleanup) {
    if (!cleanup.isClean()) {
      Holds.keep(
          request.settings().machine().id(),
          request.writableDirectories(),
          cleanup,
          survivors::stopAgain);
    }
  }

  /** Gives the directories up, now or when the last such process has gone. */
  void release() {
    Holds.Claim held = claim;
    if (held != null) {
      Supplier<Cleanup> now = () -> Survivors.weaker(leftRunning.get(), survivors.stopAgain());
      held.end(now.get(), now);
    }
  }

  /** Whether a turn's processes are left, so that those of the next cannot be told from them. */
  boolean isWatching() {
    boolean left = !leftRunning.get().isClean();
    if (!left) {
      leftRunning = Cleanup::confirmed;
    }
    return left;
  }
}
