package dev.agentcli.testkit.internal;

/** Thrown to end the fake's process. */
public final class Exit extends RuntimeException {
  private final int status;

  public Exit(int status) {
    super(null, null, false, false);
    this.status = status;
  }

  public int status() {
    return status;
  }
}
