package dev.agentcli.internal.io;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cleans text that goes to a CLI or comes from one. */
public final class Text {
  private static final Pattern ESCAPE =
      Pattern.compile("\\e(?:\\[[0-?]*+[ -/]*+[@-~]|\\][^\\a\\e]*+(?:\\a|\\e\\\\)|[ -/]*+[0-~])");
  private static final Pattern LONE_SURROGATE = Pattern.compile("\\p{Cs}");

  private Text() {}

  public static String withoutBom(String text) {
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  public static String withoutEscapes(String text) {
    return ESCAPE.matcher(text).replaceAll("");
  }

  /** The length of the terminal escape at this index, or 0. */
  public static int escapeLength(String text, int index) {
    Matcher escape = ESCAPE.matcher(text).region(index, text.length());
    return escape.lookingAt() ? escape.end() - index : 0;
  }

  /** With U+FFFD for each lone surrogate, which would otherwise break the stored session. */
  public static String wellFormed(String text) {
    return LONE_SURROGATE.matcher(text).replaceAll("\uFFFD");
  }

  /** At most this many characters from the start, with no pair cut in half. */
  public static String head(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    return text.substring(0, Character.isLowSurrogate(text.charAt(length)) ? length - 1 : length)
        + "…";
  }

  /** At most this many characters from the end, with no pair cut in half. */
  public static String tail(CharSequence text, int length) {
    int from = Math.max(0, text.length() - length);
    boolean halved = from > 0 && Character.isLowSurrogate(text.charAt(from));
    return text.subSequence(halved ? from + 1 : from, text.length()).toString();
  }
}
