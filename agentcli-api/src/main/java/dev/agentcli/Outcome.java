package dev.agentcli;

/** How a turn ended. */
public enum Outcome {
  /** The engine gave its own evidence of a finish. An exit code of 0 alone is none. */
  COMPLETED,
  /** See {@link TurnResult#failure()}. */
  FAILED,
  CANCELLED,
  /** See {@link TurnResult#deadline()}. */
  TIMED_OUT
}
