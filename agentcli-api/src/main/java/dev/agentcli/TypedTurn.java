package dev.agentcli;

/** A turn that was asked for an answer of a given class. */
public interface TypedTurn<T> extends Turn {
  @Override
  TypedResult<T> result();

  /**
   * Whether this event is a message that holds a valid answer, which a view of the turn's progress
   * may want to leave out. Only the result says which answer counts.
   */
  boolean isAnswer(Event event);
}
