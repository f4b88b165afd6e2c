package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes the values of Codex's {@code -c} flag. */
final class Overrides {
  private Overrides() {}

  /** JSON's escapes are all valid in TOML, which also wants DEL escaped. */
  static String string(Object text) {
    return Json.of(text.toString()).toString().replace("\u007f", "\\u007f");
  }

  /** An inline table with the same value under each key. A dotted path could not quote the keys. */
  static String table(Collection<?> keys, String value) {
    Map<Object, String> entries = new LinkedHashMap<>();
    keys.forEach(key -> entries.put(key, value));
    return table(entries);
  }

  /** An inline table of values that are TOML already. */
  static String table(Map<Object, String> entries) {
    return entries.entrySet().stream()
        .map(entry -> string(entry.getKey()) + "=" + entry.getValue())
        .collect(Collectors.joining(",", "{", "}"));
  }

  /** The arguments that apply these assignments. */
  static List<String> overrides(String... assignments) {
    return Stream.of(assignments).flatMap(assignment -> Stream.of("-c", assignment)).toList();
  }
}
