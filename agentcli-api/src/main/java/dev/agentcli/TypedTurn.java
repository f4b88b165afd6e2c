package dev.agentcli;

/** A turn that was asked for an answer of a given class. */
public interface TypedTurn<T> extends Turn {
  @Override
  TypedResult<T> result();
}
