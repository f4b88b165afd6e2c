package dev.agentcli.engines.common.plan;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A Markdown file, with its YAML header cut into top-level entries. Their text is kept as it is,
 * since the CLIs also take headers that are no valid YAML.
 */
public record Frontmatter(Map<String, StringBuilder> entries, String body) {
  private static final Pattern KEY = Pattern.compile("([\\w-]+)[ \\t]*:");
  private static final Pattern CONTINUATION = Pattern.compile("[ \\t]|- |$");

  public static Frontmatter of(String text) {
    List<String> lines = text.lines().toList();
    List<String> stripped = lines.stream().map(String::stripTrailing).toList();
    int end =
        stripped.indexOf("---") == 0 ? stripped.subList(1, lines.size()).indexOf("---") + 1 : 0;
    Map<String, StringBuilder> entries = new LinkedHashMap<>();
    StringBuilder entry = new StringBuilder();
    for (String line : lines.subList(Math.min(1, end), end)) {
      Matcher key = KEY.matcher(line);
      if (key.lookingAt()) {
        entry = new StringBuilder();
        entries.put(key.group(1), entry);
      } else if (line.startsWith("#")) {
        continue;
      } else if (!CONTINUATION.matcher(line).lookingAt()) {
        entry = new StringBuilder();
      }
      entry.append(line).append('\n');
    }
    return new Frontmatter(
        entries, String.join("\n", lines.subList(end == 0 ? 0 : end + 1, lines.size())));
  }

  /** The first word of an entry's value, or "". */
  public String value(String key) {
    return entries
        .getOrDefault(key, new StringBuilder())
        .toString()
        .replaceFirst("^[^:]*:[\\s\"']*", "")
        .split("[\\s\"']", 2)[0];
  }

  /** The whole text of an entry's value, or "". */
  public String text(String key) {
    return Yaml.scalar(
        entries.getOrDefault(key, new StringBuilder()).toString().lines().toList(), key);
  }

  /** A header with only these entries. There always is one, so the body is never taken for it. */
  public String header(Set<String> keys) {
    return entries.entrySet().stream()
        .filter(entry -> keys.contains(entry.getKey()))
        .map(Map.Entry::getValue)
        .collect(Collectors.joining("", "---\n", "---\n"));
  }
}
