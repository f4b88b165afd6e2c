package dev.agentcli.testkit;

import static dev.agentcli.testkit.internal.Arrivals.PATIENCE;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Holds a script at a known point until the test lets it go on. Once released it stays open.
 * Thread-safe.
 */
public final class Gate {
  private final CountDownLatch reached = new CountDownLatch(1);
  private final CompletableFuture<Void> released = new CompletableFuture<>();

  /** A closed gate. */
  public Gate() {}

  /**
   * Waits until a script has sent everything before this gate.
   *
   * @throws AssertionError if none has within 60 seconds
   */
  public void awaitArrival() throws InterruptedException {
    if (!reached.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
      throw new AssertionError("No script reached the gate in " + PATIENCE.toSeconds() + " s");
    }
  }

  /** Lets every script through, now and later. */
  public void release() {
    released.complete(null);
  }

  /** Notes an arrival, and gives what completes at the release. */
  CompletableFuture<Void> arrive() {
    reached.countDown();
    return released;
  }
}
