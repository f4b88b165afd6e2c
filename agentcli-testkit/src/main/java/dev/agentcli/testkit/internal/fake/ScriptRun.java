package dev.agentcli.testkit.internal.fake;

import dev.agentcli.testkit.internal.Exit;
import dev.agentcli.testkit.internal.Threads;
import dev.agentcli.testkit.internal.cli.FakeCli;
import dev.agentcli.testkit.internal.record.Replayer;
import dev.agentcli.testkit.internal.record.Transcript;
import dev.agentcli.testkit.internal.relay.Connection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/** One script being played by one process. */
public final class ScriptRun {
  /** One step of a script. */
  public interface Step {
    void play(ScriptRun run) throws InterruptedException;
  }

  public final Connection process;
  public boolean lingers;
  public boolean paced;

  private final Optional<FakeCli> imitation;
  private final Semaphore daemons;
  private final Replayer replayer;

  /**
   * Starts a run.
   *
   * @param imitation empty for a fake that can only replay
   * @param daemons gains a permit when a daemon has started
   */
  ScriptRun(Connection process, Optional<FakeCli> imitation, Semaphore daemons) {
    this.process = process;
    this.imitation = imitation;
    this.daemons = daemons;
    replayer = new Replayer(process);
  }

  public FakeCli cli() {
    return imitation.orElseThrow();
  }

  /** Makes sure that the host has been sent the start of the turn, and all since. */
  public void settle() throws InterruptedException {
    imitation.ifPresent(FakeCli::begin);
    process.sync();
  }

  /** Prints nothing until the future is done, unless the host interrupts the turn. */
  public void pause(CompletableFuture<?> until) throws InterruptedException {
    if (imitation.isPresent()) {
      cli().pause(until);
    } else {
      Threads.await(until);
    }
  }

  /** Holds back the exit of a script that lingers. */
  public void beforeExit() throws InterruptedException {
    if (lingers) {
      Threads.await(new CompletableFuture<>());
    }
  }

  public void crash(int status) {
    imitation.ifPresent(FakeCli::begin);
    throw new Exit(status);
  }

  public void leaveDaemon() throws InterruptedException {
    process.startDaemon();
    daemons.acquire();
  }

  /** Waits for what the host sent before the turn's first output, and gives it. */
  String awaitOpening(Transcript turn) throws InterruptedException {
    return replayer.awaitOpening(turn);
  }

  /** Gives the exit code. */
  public int replay(Transcript turn) throws InterruptedException {
    return imitation.isPresent()
        ? cli().replays(turn, paced)
        : replayer.play(turn.renamedAsIn(process.environment().toString()), paced);
  }
}
