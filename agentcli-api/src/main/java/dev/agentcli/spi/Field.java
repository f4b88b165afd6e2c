package dev.agentcli.spi;

import dev.agentcli.Question;
import java.util.List;
import java.util.function.Predicate;

/**
 * One question of those that a CLI asks together. The parts are as in {@link Question}.
 *
 * @param accepts which other text is an answer, such as only a number
 */
public record Field(
    String title,
    String text,
    List<Question.Choice> choices,
    boolean allowsMany,
    boolean allowsOther,
    boolean isOptional,
    Predicate<String> accepts) {
  public Field {
    choices = List.copyOf(choices);
  }

  /** A question of the model's, which takes any text beside its choices. */
  public static Field of(
      String title, String text, List<Question.Choice> choices, boolean allowsMany) {
    return new Field(title, text, choices, allowsMany, true, false, other -> true);
  }
}
