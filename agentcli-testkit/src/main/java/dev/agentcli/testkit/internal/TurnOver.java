package dev.agentcli.testkit.internal;

/** Thrown to end the fake's turn. Its process may take another. */
public final class TurnOver extends RuntimeException {
  private final int status;

  /** The status is the exit code of a process whose last turn this is. */
  public TurnOver(int status) {
    super(null, null, false, false);
    this.status = status;
  }

  public int status() {
    return status;
  }
}
