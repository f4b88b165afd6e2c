package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes Codex's {@code -c} flag, whose values are TOML. */
final class Overrides {
  private Overrides() {}

  /** The arguments that set each field of this object. A field's name may be a dotted path. */
  static List<String> of(Json settings) {
    return settings.fields().entrySet().stream()
        .flatMap(field -> Stream.of("-c", field.getKey() + "=" + toml(field.getValue())))
        .toList();
  }

  private static String toml(Json value) {
    if (value.isObject()) {
      return value.fields().entrySet().stream()
          .map(field -> toml(Json.of(field.getKey())) + "=" + toml(field.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    } else if (!value.list().isEmpty()) {
      return value.list().stream().map(Overrides::toml).collect(Collectors.joining(",", "[", "]"));
    }
    // JSON's escapes are all valid in TOML, which also wants DEL escaped.
    return value.toString().replace("\u007f", "\\u007f");
  }

  /** The table that sets a value under a dotted path. */
  static Json nested(String path, Json value) {
    String[] parts = path.split("\\.", 2);
    return Json.object(parts[0], parts.length == 1 ? value : nested(parts[1], value));
  }

  /** A table with the same value under each key. */
  static Json table(Collection<String> keys, Json value) {
    return Json.of(
        keys.stream()
            .collect(
                Collectors.toMap(
                    key -> key, key -> value, (one, same) -> one, LinkedHashMap::new)));
  }
}
