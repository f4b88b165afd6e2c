package dev.agentcli;

import java.util.List;
import java.util.concurrent.CompletionStage;

/**
 * Something that the agent, or an MCP server, asks the user. Thread-safe. Answer now or later, from
 * any thread; the first answer counts. The fields of a form come one after another.
 *
 * <pre>{@code
 * builder.questions(question -> question.answer("Yes"));
 * }</pre>
 */
public interface Question {
  /**
   * One possible answer.
   *
   * @param description "" if there is none
   */
  record Choice(String label, String description) {}

  String text();

  /** A short heading, or the message of the form that this is a field of; or "". */
  String title();

  List<Choice> choices();

  /** Whether more than one answer may be given. */
  boolean allowsMany();

  /** Whether an answer may be other than a choice's label. */
  boolean allowsOther();

  /** Whether it may be answered with nothing. */
  boolean isOptional();

  /** Completes if the question is void before it is answered, as when the turn is cancelled. */
  CompletionStage<Void> withdrawn();

  /**
   * Answers with labels of choices, or with other text.
   *
   * @throws IllegalArgumentException if the question does not take this; it then stays open
   */
  void answer(String... answers);

  /** Tells the agent that there is no answer, to this and to the rest of its form. */
  void decline();
}
