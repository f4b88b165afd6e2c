package dev.agentcli;

/** Another turn in this JVM holds the session or a directory. See {@link Hold}. */
public final class BusyException extends RequestRefusedException {
  public BusyException(String message) {
    super(message);
  }
}
