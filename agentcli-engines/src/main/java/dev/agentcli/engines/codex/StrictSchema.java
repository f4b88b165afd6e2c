package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Codex sends every schema in OpenAI's strict mode, which rejects the request unless each object is
 * closed, each property is required, and only certain keywords appear.
 */
final class StrictSchema {
  private static final Set<String> PLAIN_KEYWORDS =
      Set.of("type", "title", "description", "enum", "minimum", "maximum", "minItems", "maxItems");
  private static final Set<String> OBJECT_KEYWORDS = Set.of("required", "additionalProperties");
  private static final Json NULL = Json.of(null);

  // Below the provider's limits on nesting, enums and total size.
  private static final int MAX_DEPTH = 10;
  private static final int MAX_ENUM = 250;
  private static final int MAX_LENGTH = 15_000;

  /** A part of the schema has no strict form. */
  private static final class NotStrict extends Exception {}

  private StrictSchema() {}

  /** A strict schema whose values are all valid under this one, and that can say as much. */
  static Optional<Json> of(Json schema) {
    try {
      require(schema.toString().length() <= MAX_LENGTH && !schema.get("anyOf").exists());
      return Optional.of(convert(schema, 0));
    } catch (NotStrict e) {
      return Optional.empty();
    }
  }

  private static Json convert(Json schema, int depth) throws NotStrict {
    if (schema.get("$ref").exists()) {
      require(schema.fields().size() == 1 && schema.string("$ref").matches("#(/\\$defs/[^/]+)?"));
      return schema;
    }
    require(depth <= MAX_DEPTH && schema.list("enum").size() <= MAX_ENUM);
    require(schema.get("type").exists() != schema.get("anyOf").exists());
    require(hasType(schema, "array") == schema.get("items").exists());
    require(hasType(schema, "object") == schema.get("properties").exists());
    Json strict = schema;
    for (Map.Entry<String, Json> field : schema.fields().entrySet()) {
      String keyword = field.getKey();
      Json value = field.getValue();
      switch (keyword) {
        case "items" -> strict = strict.with(keyword, convert(value, depth + 1));
        case "properties", "$defs" -> {
          Map<String, Json> parts = new LinkedHashMap<>(value.fields());
          for (Map.Entry<String, Json> part : parts.entrySet()) {
            part.setValue(convert(part.getValue(), depth + 1));
          }
          strict = strict.with(keyword, parts);
        }
        case "anyOf" -> {
          List<Json> choices = new ArrayList<>();
          for (Json choice : value.list()) {
            choices.add(convert(choice, depth + 1));
          }
          strict = strict.with(keyword, choices);
        }
        default ->
            require(
                PLAIN_KEYWORDS.contains(keyword)
                    || (OBJECT_KEYWORDS.contains(keyword) && hasType(schema, "object")));
      }
    }
    return hasType(schema, "object") ? closed(strict) : strict;
  }

  /** A property may become required only if null can stand for its absence. */
  private static Json closed(Json object) throws NotStrict {
    Map<String, Json> properties = object.get("properties").fields();
    List<String> required = Records.strings(object.list("required"));
    require(
        !properties.isEmpty()
            && properties.keySet().containsAll(required)
            && (!object.get("additionalProperties").exists()
                || object.isFalse("additionalProperties")));
    for (Map.Entry<String, Json> property : properties.entrySet()) {
      require(required.contains(property.getKey()) || allowsNull(property.getValue()));
    }
    return object.with("required", properties.keySet()).with("additionalProperties", false);
  }

  private static boolean allowsNull(Json schema) {
    return (hasType(schema, "null")
            && (!schema.get("enum").exists() || schema.list("enum").contains(NULL)))
        || schema.list("anyOf").stream().anyMatch(StrictSchema::allowsNull);
  }

  private static boolean hasType(Json schema, String type) {
    return schema.string("type").equals(type) || schema.list("type").contains(Json.of(type));
  }

  private static void require(boolean strict) throws NotStrict {
    if (!strict) {
      throw new NotStrict();
    }
  }
}
