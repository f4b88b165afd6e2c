package dev.agentcli.testkit;

import dev.agentcli.testkit.internal.Connection;
import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.Threads;
import dev.agentcli.testkit.internal.Transcript;
import dev.agentcli.testkit.internal.cli.Imitation;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** One script being played by one process. */
final class Performance {
  /** One step of a script. */
  interface Step {
    void play(Performance performance) throws InterruptedException;
  }

  final Connection process;
  boolean lingers;
  boolean paced;

  private final Optional<Imitation> imitation;
  private final Semaphore daemons;

  /**
   * Starts a performance.
   *
   * @param imitation empty for a fake that can only replay
   * @param daemons gains a permit when a daemon has started
   */
  Performance(Connection process, Optional<Imitation> imitation, Semaphore daemons) {
    this.process = process;
    this.imitation = imitation;
    this.daemons = daemons;
  }

  Imitation cli() {
    return imitation.orElseThrow();
  }

  /** Makes sure that the host has been sent the start of the turn, and all since. */
  void settle() throws InterruptedException {
    imitation.ifPresent(Imitation::begin);
    process.sync();
  }

  /** Prints nothing until the future is done, unless the host interrupts the turn. */
  void pause(CompletableFuture<?> until) throws InterruptedException {
    if (imitation.isPresent()) {
      cli().pause(until);
    } else {
      Threads.await(until);
    }
  }

  /** Holds back the exit of a script that lingers. */
  void beforeExit() throws InterruptedException {
    if (lingers) {
      Threads.await(new CompletableFuture<>());
    }
  }

  void crash(int status) {
    imitation.ifPresent(Imitation::begin);
    throw new Exit(status);
  }

  void leaveDaemon() throws InterruptedException {
    process.startDaemon();
    daemons.acquire();
  }

  /** Gives the exit code. */
  int replay(Transcript turn) throws InterruptedException {
    return imitation.isPresent()
        ? cli().replays(turn, paced)
        : turn.renamedAsIn(process.environment().toString()).play(process, paced);
  }
}
