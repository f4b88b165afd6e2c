package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import java.io.File;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** OpenCode's wildcard rules for one tool, in order. The last that matches wins. */
final class PathRules {
  /** OpenCode expands these, and has no way to escape them. */
  private static final Pattern EXPANDED = Pattern.compile("^~|^\\$|\\{(?=env:|file:)");

  private final Map<String, String> rules = new LinkedHashMap<>();

  /** Rules that allow everything under these directories. */
  static Json allowing(List<Path> directories) {
    PathRules rules = new PathRules();
    directories.forEach(directory -> rules.allowUnder(directory));
    return rules.toJson();
  }

  PathRules allow(String pattern) {
    return put(pattern, "allow");
  }

  PathRules deny(String pattern) {
    // JavaScript moves a key of digits to the front, where a later rule would override it.
    return put(pattern.matches("\\d+") ? "*" + pattern : pattern, "deny");
  }

  PathRules denyAll(Collection<String> patterns) {
    patterns.forEach(this::deny);
    return this;
  }

  PathRules allowUnder(Path directory) {
    String text = slashed(directory);
    if (text.contains("*") || text.contains("?") || EXPANDED.matcher(text).find()) {
      throw new RequestRefusedException(
          "OpenCode would read the name of "
              + directory
              + " as a pattern. Use a directory with a plainer name");
    }
    return allow(text.isEmpty() || text.endsWith("/") ? text + "*" : text + "/*");
  }

  /** Denies a path and all under it. A wildcard in its name only makes the rule wider. */
  PathRules denyTree(Path path) {
    String text = EXPANDED.matcher(slashed(path)).replaceAll("?");
    return deny(text).deny(text + "/*");
  }

  private static String slashed(Path path) {
    return path.toString().replace(File.separatorChar, '/');
  }

  private PathRules put(String pattern, String effect) {
    rules.remove(pattern);
    rules.put(pattern, effect);
    return this;
  }

  Json toJson() {
    return Json.of(rules);
  }
}
