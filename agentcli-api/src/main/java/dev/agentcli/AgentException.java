package dev.agentcli;

/**
 * A turn could not run, and the message gives the cause and the cure. A turn that ran and went
 * badly is a {@link TurnResult} instead.
 */
public class AgentException extends RuntimeException {
  public AgentException(String message) {
    super(message);
  }

  public AgentException(String message, Throwable cause) {
    super(message, cause);
  }
}
