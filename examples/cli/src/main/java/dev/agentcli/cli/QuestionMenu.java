package dev.agentcli.cli;

import dev.agentcli.Question;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Puts the agent's questions to the person, with their choices as a menu. */
record QuestionMenu(Dialog dialog) implements Consumer<Question> {
  @Override
  public void accept(Question question) {
    dialog.hold(question.withdrawn(), keyboard -> ask(question, keyboard), question::decline);
  }

  private void ask(Question question, Keyboard keyboard) throws InterruptedException {
    Console console = dialog.console;
    Menu<Question.Choice> menu = new Menu<>(question.choices());
    console
        .err()
        .println("\n" + Console.printable((question.title() + "\n" + question.text()).strip()));
    menu.show(
        console,
        choice ->
            choice.label() + (choice.description().isEmpty() ? "" : ": " + choice.description()));
    while (true) {
      String typed = keyboard.readLine(hint(question)).orElse("").strip();
      try {
        if (!typed.isEmpty()) {
          question.answer(answers(menu, typed));
        } else if (question.isOptional()) {
          question.answer();
        } else {
          question.decline();
        }
        return;
      } catch (IllegalArgumentException e) {
        console.err().println(Console.printable(String.valueOf(e.getMessage())));
      }
    }
  }

  /** The labels if only numbers of choices were typed, and otherwise the text. */
  private static String[] answers(Menu<Question.Choice> menu, String typed) {
    List<Optional<Question.Choice>> picked =
        Stream.of(typed.split("[, ]+", -1)).map(menu::pick).toList();
    return picked.contains(Optional.empty())
        ? new String[] {typed}
        : picked.stream()
            .flatMap(Optional::stream)
            .map(Question.Choice::label)
            .toArray(String[]::new);
  }

  private static String hint(Question question) {
    String numbers = question.allowsMany() ? "Numbers between commas" : "A number";
    String what =
        question.choices().isEmpty()
            ? "Your answer"
            : numbers + (question.allowsOther() ? " or your own words" : "");
    return what + ", or Enter for none: ";
  }
}
