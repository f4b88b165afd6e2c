package dev.agentcli.internal.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Matches a command line against argument lists. What a shell would do more with never matches. */
final class NamedCommands {
  /**
   * Plain characters, or quotes in which nothing expands. Every other character fails the match.
   */
  private static final Pattern PIECE =
      Pattern.compile(
          "([\\p{L}\\p{N}_./:=,+@-]+)|'([^'\\p{Cc}]*)'|\"([^\"$`\\\\!%\\p{Cc}]*)\"|( +)");

  private NamedCommands() {}

  static boolean allows(List<List<String>> allowed, String commandLine) {
    return arguments(commandLine)
        .filter(arguments -> allowed.stream().anyMatch(named -> matches(named, arguments)))
        .isPresent();
  }

  private static boolean matches(List<String> named, List<String> arguments) {
    int fixed = named.size() - 1;
    if (!named.get(fixed).equals("*")) {
      return named.equals(arguments);
    }
    return arguments.size() >= fixed && arguments.subList(0, fixed).equals(named.subList(0, fixed));
  }

  private static Optional<List<String>> arguments(String commandLine) {
    String text = commandLine.strip();
    List<String> arguments = new ArrayList<>();
    StringBuilder word = new StringBuilder();
    Matcher piece = PIECE.matcher(text);
    for (int index = 0; index < text.length(); index = piece.end()) {
      if (!piece.region(index, text.length()).lookingAt()) {
        return Optional.empty();
      } else if (piece.group(4) != null) {
        arguments.add(word.toString());
        word.setLength(0);
      } else {
        IntStream.rangeClosed(1, 3)
            .mapToObj(piece::group)
            .filter(Objects::nonNull)
            .forEach(word::append);
      }
    }
    arguments.add(word.toString());
    return Optional.of(arguments);
  }
}
