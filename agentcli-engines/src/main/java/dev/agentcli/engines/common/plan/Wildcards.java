package dev.agentcli.engines.common.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A pattern of a permission rule. A repository writes these, so none becomes a regular expression,
 * whose time could grow with each star.
 *
 * @param parts each is a test of one character, or empty for a star
 */
record Wildcards(List<Optional<Predicate<Character>>> parts) {
  private static final Pattern OF_COMMAND = Pattern.compile("(?s)\\\\[*()\\\\]|.");
  private static final Pattern OF_NAME = Pattern.compile("(?s)\\\\.|\\[[^\\]]{1,100}]|.");

  /** Only a star is special. */
  static Wildcards ofCommand(String pattern) {
    return of(OF_COMMAND, pattern, false);
  }

  /**
   * A test of a path's names: whether the path, or a folder above it, matches these segments. As in
   * Claude Code, case does not count.
   */
  static Predicate<List<String>> ofPathsUnder(List<String> segments) {
    List<Optional<Predicate<String>>> parts = new ArrayList<>();
    for (String segment : segments) {
      Wildcards name = of(OF_NAME, segment.toLowerCase(Locale.ROOT), true);
      parts.add(
          segment.equals("**")
              ? Optional.empty()
              : Optional.of(text -> name.matches(text.toLowerCase(Locale.ROOT))));
    }
    parts.add(Optional.empty());
    return names -> matches(parts, names);
  }

  private static Wildcards of(Pattern tokens, String pattern, boolean classes) {
    List<Optional<Predicate<Character>>> parts = new ArrayList<>();
    for (String token : tokens.matcher(pattern).results().map(MatchResult::group).toList()) {
      if (token.equals("*")) {
        parts.add(Optional.empty());
      } else if (classes && token.equals("?")) {
        parts.add(Optional.of(any -> true));
      } else if (classes && token.startsWith("[") && token.length() > 1) {
        parts.add(Optional.of(character -> isInClass(character, token)));
      } else {
        String text = token.length() > 1 && token.startsWith("\\") ? token.substring(1) : token;
        text.chars().forEach(unit -> parts.add(Optional.of(character -> character == unit)));
      }
    }
    return new Wildcards(parts);
  }

  private static boolean isInClass(char character, String token) {
    boolean negated = token.charAt(1) == '!' || token.charAt(1) == '^';
    String members = token.substring(negated ? 2 : 1, token.length() - 1);
    boolean found = members.indexOf(character) >= 0;
    for (int at = 1; at < members.length() - 1; at++) {
      found |=
          members.charAt(at) == '-'
              && members.charAt(at - 1) <= character
              && character <= members.charAt(at + 1);
    }
    return found != negated;
  }

  boolean matches(String text) {
    return matches(parts, text.chars().mapToObj(unit -> (char) unit).toList());
  }

  /** At a mismatch, only the last star takes one item more. */
  private static <T> boolean matches(List<Optional<Predicate<T>>> parts, List<T> items) {
    int part = 0;
    int item = 0;
    int star = -1;
    int afterStar = 0;
    while (item < items.size()) {
      if (part < parts.size() && parts.get(part).isEmpty()) {
        star = part++;
        afterStar = item;
      } else if (part < parts.size() && parts.get(part).orElseThrow().test(items.get(item))) {
        part++;
        item++;
      } else if (star >= 0) {
        part = star + 1;
        item = ++afterStar;
      } else {
        return false;
      }
    }
    return parts.subList(part, parts.size()).stream().allMatch(Optional::isEmpty);
  }
}
