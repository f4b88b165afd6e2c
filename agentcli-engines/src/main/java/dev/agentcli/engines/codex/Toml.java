package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import java.util.Collection;
import java.util.stream.Collectors;

/** Writes the values of Codex's {@code -c} flag. */
final class Toml {
  private Toml() {}

  /** JSON's escapes are all valid in TOML, which also wants DEL escaped. */
  static String string(Object text) {
    return Json.of(text.toString()).toString().replace("\u007f", "\\u007f");
  }

  /** An inline table with the same value under each key. A dotted path could not quote the keys. */
  static String table(Collection<?> keys, String value) {
    return keys.stream()
        .map(key -> string(key) + "=" + value)
        .collect(Collectors.joining(",", "{", "}"));
  }
}
