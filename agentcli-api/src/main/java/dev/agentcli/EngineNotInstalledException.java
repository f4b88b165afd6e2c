package dev.agentcli;

/** The engine's executable was not found. The message lists where it was looked for. */
public final class EngineNotInstalledException extends AgentException {
  public EngineNotInstalledException(String message) {
    super(message);
  }
}
