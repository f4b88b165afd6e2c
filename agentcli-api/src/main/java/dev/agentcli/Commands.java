package dev.agentcli;

/**
 * Whether the model may run command lines at a confined level, where a sandbox holds them to it.
 */
public enum Commands {
  /** With no sandbox the model has no shell, and the agent's first turn warns of that. */
  WHERE_POSSIBLE,
  /** With no sandbox the turn is refused. */
  REQUIRED,
  /** Only named and approved commands run. */
  NONE
}
