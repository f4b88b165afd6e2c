package dev.agentcli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The result of a turn that was asked for an answer of a given class. */
public final class TypedResult<T> extends TurnResult {
  private final @Nullable T value;

  TypedResult(TurnResult.Builder builder, @Nullable T value) {
    super(builder);
    this.value = value;
  }

  /**
   * The answer, validated against the class's schema.
   *
   * @throws IllegalStateException unless the turn completed; the message says what happened
   */
  public T value() {
    requireCompleted();
    return requireNonNull(value, "value");
  }
}
