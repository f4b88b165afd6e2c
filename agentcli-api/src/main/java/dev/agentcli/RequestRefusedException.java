package dev.agentcli;

/** The turn was not started, because it could not be run as asked. */
public class RequestRefusedException extends AgentException {
  public RequestRefusedException(String message) {
    super(message);
  }
}
