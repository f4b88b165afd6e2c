package dev.agentcli.cli;

import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Numbered choices. */
record Menu<T>(List<T> choices) {
  void show(Console console, Function<T, String> label) {
    for (int index = 0; index < choices.size(); index++) {
      console
          .err()
          .printf("%3d. %s%n", index + 1, Console.printable(label.apply(choices.get(index))));
    }
  }

  /** The choice with this number. */
  Optional<T> pick(String typed) {
    int number = typed.strip().matches("[0-9]{1,6}") ? Integer.parseInt(typed.strip()) : 0;
    return number >= 1 && number <= choices.size()
        ? Optional.of(choices.get(number - 1))
        : Optional.empty();
  }
}
