package dev.agentcli;

import java.util.function.Consumer;

/**
 * What runs turns: an {@link Agent} or a {@link Conversation}.
 *
 * <p>A turn that could not run throws {@link AgentException}. One that ran and went badly is a
 * {@link TurnResult}.
 */
public interface TurnRunner {
  /** Checks the request, starts the turn and returns. The caller closes the turn. */
  Turn start(Prompt prompt);

  /**
   * As {@link #start(Prompt)}, with the listener called for each event on a thread of its own. The
   * result follows the last event, but after a cancel or a timeout it waits only 2 seconds for the
   * listener. If the listener throws, the turn is cancelled and cleaned up, and {@link
   * Turn#result()} passes the exception on.
   */
  Turn start(Prompt prompt, Consumer<? super Event> listener);

  /**
   * As {@link #start(Prompt)}, for an answer of this class: a record, a bean, an enum or an array,
   * read by Jackson. A field is required unless it is an {@code Optional} or {@code @Nullable}. A
   * missing or wrong answer is {@code INVALID_OUTPUT}.
   */
  <T> TypedTurn<T> start(Prompt prompt, Class<T> answer);

  /** As {@link #start(Prompt, Class)}, with a listener as for {@link #start(Prompt, Consumer)}. */
  <T> TypedTurn<T> start(Prompt prompt, Class<T> answer, Consumer<? super Event> listener);

  default Turn start(String prompt) {
    return start(Prompt.of(prompt));
  }

  default <T> TypedTurn<T> start(String prompt, Class<T> answer) {
    return start(Prompt.of(prompt), answer);
  }

  default TurnResult run(String prompt) {
    return run(Prompt.of(prompt));
  }

  /** Runs a turn to its end and keeps no events. An interrupt cancels it. */
  default TurnResult run(Prompt prompt) {
    try (Turn turn = start(prompt)) {
      turn.events().forEach(event -> {});
      return turn.result();
    }
  }

  /**
   * Runs a turn to its end, with a listener as for {@link #start(Prompt, Consumer)}. To have the
   * events on this thread, read {@link Turn#events()} instead.
   */
  default TurnResult run(Prompt prompt, Consumer<? super Event> listener) {
    try (Turn turn = start(prompt, listener)) {
      return turn.result();
    }
  }

  default <T> TypedResult<T> run(String prompt, Class<T> answer) {
    return run(Prompt.of(prompt), answer);
  }

  /** Runs a turn to its end; see {@link #start(Prompt, Class)}. */
  default <T> TypedResult<T> run(Prompt prompt, Class<T> answer) {
    try (TypedTurn<T> turn = start(prompt, answer)) {
      turn.events().forEach(event -> {});
      return turn.result();
    }
  }
}
