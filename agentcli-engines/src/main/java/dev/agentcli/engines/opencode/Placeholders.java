package dev.agentcli.engines.opencode;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Puts a command's arguments into its template, by OpenCode's rules. */
final class Placeholders {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$(?:ARGUMENTS|([1-9]\\d{0,8}+))");
  private static final Pattern WORD = Pattern.compile("\"[^\"]*+\"|'[^']*+'|[^\\s\"']++");

  /** Where the loop's additions to a prompt begin. They are no arguments. */
  private static final Pattern ADDED = Pattern.compile("\n\n<(attachment name=|planning>)");

  private Placeholders() {}

  static String fill(String template, String prompt) {
    Matcher added = ADDED.matcher(prompt);
    int end = added.find() ? added.start() : prompt.length();
    return withArguments(template, prompt.substring(0, end)).strip() + prompt.substring(end);
  }

  private static String withArguments(String template, String arguments) {
    if (!PLACEHOLDER.matcher(template).find()) {
      return template + "\n\n" + arguments;
    }
    List<String> words =
        WORD.matcher(arguments)
            .results()
            .map(word -> word.group().replaceAll("^[\"']|[\"']$", ""))
            .toList();
    int highest =
        PLACEHOLDER
            .matcher(template)
            .results()
            .filter(place -> place.group(1) != null)
            .mapToInt(place -> Integer.parseInt(place.group(1)))
            .max()
            .orElse(0);
    return PLACEHOLDER
        .matcher(template)
        .replaceAll(
            place ->
                Matcher.quoteReplacement(
                    place.group(1) == null
                        ? arguments
                        : at(Integer.parseInt(place.group(1)), highest, words)));
  }

  /** The highest position takes all the words that are left. */
  private static String at(int position, int highest, List<String> words) {
    return position > words.size()
        ? ""
        : String.join(
            " ", words.subList(position - 1, position == highest ? words.size() : position));
  }
}
