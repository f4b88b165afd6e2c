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
import java.util.stream.Stream;

/** OpenCode's wildcard rules for one tool, in order. The last that matches wins. */
final class PathRules {
  private enum Effect {
    ALLOW,
    /** Beyond the access level, and so for an approval handler to decide. */
    DENY,
    /** Denied whatever a handler would say. */
    FORBID
  }

  /** OpenCode expands these, and has no way to escape them. */
  private static final Pattern EXPANDED = Pattern.compile("^~|^\\$|\\{(?=env:|file:)");

  private final Map<String, Effect> rules = new LinkedHashMap<>();

  /** Allows everything under these directories. */
  PathRules allowUnder(List<Path> directories) {
    for (Path directory : directories) {
      String text = slashed(directory);
      if (text.contains("*") || text.contains("?") || EXPANDED.matcher(text).find()) {
        throw new RequestRefusedException(
            "OpenCode would read the name of "
                + directory
                + " as a pattern. Use a directory with a plainer name");
      }
      allow(text.isEmpty() || text.endsWith("/") ? text + "*" : text + "/*");
    }
    return this;
  }

  PathRules allow(String pattern) {
    return put(pattern, Effect.ALLOW);
  }

  PathRules deny(String pattern) {
    return put(pattern, Effect.DENY);
  }

  /** Denies paths and all under them. A wildcard in a name only makes the rule wider. */
  PathRules denyTrees(List<Path> paths) {
    paths.stream().flatMap(PathRules::tree).forEach(this::deny);
    return this;
  }

  PathRules forbid(Collection<String> patterns) {
    patterns.forEach(pattern -> put(pattern, Effect.FORBID));
    return this;
  }

  PathRules forbidTrees(List<Path> paths) {
    return forbid(paths.stream().flatMap(PathRules::tree).toList());
  }

  private static Stream<String> tree(Path path) {
    String text = EXPANDED.matcher(slashed(path)).replaceAll("?");
    return Stream.of(text, text + "/*");
  }

  private static String slashed(Path path) {
    return path.toString().replace(File.separatorChar, '/');
  }

  private PathRules put(String pattern, Effect effect) {
    // JavaScript moves a key of digits to the front, where a later rule would override it.
    String key = pattern.matches("\\d+") ? "*" + pattern : pattern;
    rules.remove(key);
    rules.put(key, effect);
    return this;
  }

  /** Applies the rules here. Those that deny ignore case, as some file systems do. */
  boolean allows(Path path) {
    String text = slashed(path);
    boolean allowed = false;
    for (Map.Entry<String, Effect> rule : rules.entrySet()) {
      boolean allows = rule.getValue() == Effect.ALLOW;
      String regex = Pattern.quote(rule.getKey()).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q");
      if (text.matches((allows ? "(?s)" : "(?siu)") + regex)) {
        allowed = allows;
      }
    }
    return allowed;
  }

  /**
   * The rules as configuration.
   *
   * @param askInside whether OpenCode is to ask about what is allowed
   * @param askOutside whether it is to ask about what is denied
   */
  Json toJson(boolean askInside, boolean askOutside) {
    Map<String, String> actions = new LinkedHashMap<>();
    rules.forEach(
        (pattern, effect) ->
            actions.put(
                pattern,
                switch (effect) {
                  case ALLOW -> askInside ? "ask" : "allow";
                  case DENY -> askOutside ? "ask" : "deny";
                  case FORBID -> "deny";
                }));
    return Json.of(actions);
  }
}
