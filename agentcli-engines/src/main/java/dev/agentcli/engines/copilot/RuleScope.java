package dev.agentcli.engines.copilot;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** The files that a rule is for: the patterns under {@code applyTo} or {@code paths}. */
record RuleScope(List<String> globs) {
  private static final Pattern ENTRY =
      Pattern.compile("(?m)^(?:applyTo|paths):(.*+(?:\\R[ \\t-].*+)*+)");
  private static final Pattern GLOB = Pattern.compile("(?:\\{[^{}\\r\\n]*+}|[^,\\s\"'])++");

  /** Matching takes a power of the path's length for each run of stars. */
  private static final int MAX_WILDCARDS = 4;

  static RuleScope of(String markdown) {
    Matcher entry = ENTRY.matcher(CopilotContext.frontMatter(markdown));
    String value = entry.find() ? entry.group(1).strip().replaceAll("(?s)^\\[(.*)]$", "$1") : "";
    return new RuleScope(
        GLOB.matcher(value)
            .results()
            .map(MatchResult::group)
            .filter(glob -> !glob.equals("-"))
            .toList());
  }

  boolean isEverything() {
    return globs.isEmpty() || globs.stream().anyMatch(List.of("**", "**/*")::contains);
  }

  /** A pattern that cannot be tried counts as a match, since the model sees the scope too. */
  boolean covers(Path relative) {
    return isEverything()
        || globs.stream()
            // To the JDK, "**/" stands for at least one folder.
            .flatMap(glob -> Stream.of(glob, glob.replace("**/", "")))
            .anyMatch(glob -> matches(glob, relative));
  }

  private static boolean matches(String glob, Path relative) {
    try {
      return glob.split("\\*++", -1).length > MAX_WILDCARDS + 1
          || relative.getFileSystem().getPathMatcher("glob:" + glob).matches(relative);
    } catch (PatternSyntaxException e) {
      return true;
    }
  }
}
