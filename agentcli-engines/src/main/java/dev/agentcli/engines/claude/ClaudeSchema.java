package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Which schemas Claude Code can take. It checks them strictly as draft 7, and drops one that fails
 * without a word, so any that might goes into the prompt.
 */
final class ClaudeSchema {
  private static final Set<String> PLAIN =
      Set.of(
          "type",
          "title",
          "description",
          "default",
          "examples",
          "deprecated",
          "$comment",
          "enum",
          "const",
          "required",
          "minimum",
          "maximum",
          "exclusiveMinimum",
          "exclusiveMaximum",
          "multipleOf",
          "minLength",
          "maxLength",
          "minItems",
          "maxItems",
          "uniqueItems",
          "minProperties",
          "maxProperties");

  /** The API takes no other names for a tool's parameters. */
  private static final Pattern PARAMETER = Pattern.compile("[\\w.-]{1,64}");

  private static final String ESCAPE = "\\\\[dDwWsSnrt.\\\\/^$*+?()\\[\\]{}|]";

  /** The parts of a regular expression that Java and JavaScript's Unicode mode both take. */
  private static final Pattern COMMON_SYNTAX =
      Pattern.compile(
          String.join(
              "|",
              ESCAPE,
              "\\[(?:[^\\\\\\[\\]]|\\\\-|" + ESCAPE + ")++]",
              "\\{\\d+(?:,\\d*)?}",
              "\\((?:\\?:|(?!\\?))",
              "[^\\\\\\[\\]{}(]"));

  /** A possessive quantifier, or a range with a class at one end. */
  private static final Pattern JAVA_ONLY =
      Pattern.compile("[*+?}]\\+|\\\\[dDwWsS]-[^\\]]|-\\\\[dDwWsS]");

  private ClaudeSchema() {}

  /**
   * Whether this schema can be that of Claude Code's answer tool.
   *
   * @param formats whether the version takes the keyword "format"
   */
  static boolean isTaken(Json schema, boolean formats) {
    // The API takes no choice at the top of a tool's schema.
    return schema.fields().keySet().stream().noneMatch(key -> key.matches("(any|one|all)Of|\\$ref"))
        && schema.get("properties").fields().keySet().stream()
            .allMatch(PARAMETER.asMatchPredicate())
        && isPlain(schema, formats);
  }

  private static boolean isPlainPattern(String pattern) {
    return pattern.length() < 1000
        && COMMON_SYNTAX.matcher(pattern).replaceAll("").isEmpty()
        && !JAVA_ONLY.matcher(pattern).find();
  }

  private static boolean isPlain(Json schema, boolean formats) {
    for (Map.Entry<String, Json> keyword : schema.fields().entrySet()) {
      Json value = keyword.getValue();
      boolean plain =
          switch (keyword.getKey()) {
            case "properties", "$defs", "definitions" ->
                value.fields().values().stream().allMatch(inner -> isPlain(inner, formats));
            case "anyOf", "oneOf", "allOf" ->
                value.list().stream().allMatch(inner -> isPlain(inner, formats));
            case "items", "additionalProperties", "not" ->
                value.list().isEmpty() && isPlain(value, formats);
            case "$ref" -> value.string().matches("#(/.*)?");
            case "pattern" -> isPlainPattern(value.string());
            case "format" -> formats;
            default -> PLAIN.contains(keyword.getKey());
          };
      if (!plain) {
        return false;
      }
    }
    return true;
  }
}
