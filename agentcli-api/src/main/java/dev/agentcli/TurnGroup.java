package dev.agentcli;

import dev.agentcli.internal.concurrent.GroupRegistry;
import java.time.Duration;

/**
 * The turns and conversations of the agents that were built with it, so that a host can end them
 * together. Thread-safe.
 */
public final class TurnGroup implements AutoCloseable {
  final GroupRegistry members = new GroupRegistry();

  /** An open, empty group. */
  public TurnGroup() {}

  /** How many turns have no result yet. */
  public int runningTurns() {
    return members.turns();
  }

  /** Cancels the turns that run now, and returns at once. */
  public void cancel() {
    members.cancel();
  }

  /**
   * Waits until no turn runs, as before a graceful shutdown, and says whether that came in time.
   */
  public boolean awaitIdle(Duration limit) throws InterruptedException {
    return members.awaitIdle(limit);
  }

  /**
   * Refuses new turns, cancels those that run, closes the conversations, and waits for all their
   * clean-up.
   */
  @Override
  public void close() {
    members.close();
  }
}
