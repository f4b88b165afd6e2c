package dev.agentcli.testkit.internal.record;

import dev.agentcli.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Rewrites the text inside JSON values. */
public final class Strings {
  private Strings() {}

  /** Applies the change to every string and every field's name, at any depth. */
  public static Json map(Json json, UnaryOperator<String> change) {
    if (json.isObject()) {
      Map<String, Json> fields = new LinkedHashMap<>();
      json.fields().forEach((name, value) -> fields.put(change.apply(name), map(value, change)));
      return Json.of(fields);
    }
    if (!json.list().isEmpty()) {
      return Json.of(json.list().stream().map(item -> map(item, change)).toList());
    }
    return json.string().isEmpty() ? json : Json.of(change.apply(json.string()));
  }
}
