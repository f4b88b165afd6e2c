package dev.agentcli.engines.claude;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Claude Code attaches the file that a skill or its arguments mention as {@code @path}. That is no
 * tool call, so nothing checks where the path leads, or the instruction files on its way.
 */
final class Mentions {
  private static final Pattern WORD =
      Pattern.compile("(?U)[^\\s\\uFEFF\\u3001\\u3002\\uFF01\\uFF1F]++");

  /** An "@" can come to start such a word, once a placeholder is filled or a header cut off. */
  private static final Pattern MAY_MENTION = Pattern.compile("^@|\\$|---");

  /** Arguments lose their quotes and escapes, so only an "@" within a plain name is harmless. */
  private static final Pattern PLAIN = Pattern.compile("(?U)`?\\w[\\w.+:/-]*+@[^@]*+");

  private Mentions() {}

  /** The text of a skill, with each mention as code, which attaches nothing. */
  static String asCode(String text) {
    return WORD.matcher(text)
        .replaceAll(
            word ->
                Matcher.quoteReplacement(
                    MAY_MENTION.matcher(word.group()).find()
                        ? quoted(word.group())
                        : word.group()));
  }

  /** The same for the arguments of a skill. */
  static String asCodeInArguments(String text) {
    return WORD.matcher(text)
        .replaceAll(
            word ->
                Matcher.quoteReplacement(
                    PLAIN.matcher(word.group()).matches() ? word.group() : quoted(word.group())));
  }

  private static String quoted(String word) {
    String quoted = word.replaceAll("(?<!`)@", "`@");
    return quoted.equals(word) ? word : quoted + "`";
  }
}
