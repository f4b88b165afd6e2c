package dev.agentcli.internal.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Matches a command line against argument lists. What a shell would do more with never matches. */
final class NamedCommands {
  /**
   * What no shell expands. At the start of a word a tilde names a home, a caret is a glob in zsh
   * and a hash starts a comment. Braces with no comma and no dots make no list.
   */
  private static final String PLAIN =
      "[\\p{L}\\p{M}\\p{N}_./:=,+@%-]++|(?<=[\\p{L}\\p{M}\\p{N}_@^~}])[~^#]|(?<=[@^])\\{[\\w/-]*+}";

  /** In fish a backslash keeps a single quote open. */
  private static final String SINGLE_QUOTED = "'([^'\\p{Cc}]*+)(?<!\\\\)'";

  private static final String DOUBLE_QUOTED = "\"([^\"$`!\\p{Cc}]*+)(?<!\\\\)\"";

  /** Every other character fails the match. */
  private static final Pattern PIECE =
      Pattern.compile("(" + PLAIN + ")|" + SINGLE_QUOTED + "|" + DOUBLE_QUOTED + "|( +)");

  /**
   * What PowerShell or cmd.exe reads in its own way: a variable, a splat, the end of parsing, an
   * escaped or typographic quote, and operators, which single quotes do not hide from cmd.exe.
   */
  private static final Pattern SPECIAL_ON_WINDOWS =
      Pattern.compile("%(\\w{3}|\\w++:)[^%]*+%| @\\w|--%|\\^\"|[\\u2018-\\u201e&|<>]");

  private NamedCommands() {}

  static boolean allows(List<List<String>> allowed, String commandLine, boolean windows) {
    if (windows && SPECIAL_ON_WINDOWS.matcher(commandLine).find()) {
      return false;
    }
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
    Matcher piece = PIECE.matcher(text).useTransparentBounds(true);
    for (int index = 0; index < text.length(); index = piece.end()) {
      if (!piece.region(index, text.length()).lookingAt()) {
        return Optional.empty();
      } else if (piece.group(4) != null) {
        arguments.add(word.toString());
        word.setLength(0);
      } else if (piece.group(3) != null) {
        word.append(piece.group(3).replace("\\\\", "\\"));
      } else {
        word.append(Objects.requireNonNullElse(piece.group(1), piece.group(2)));
      }
    }
    arguments.add(word.toString());
    return Optional.of(arguments);
  }
}
