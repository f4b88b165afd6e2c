package dev.agentcli.internal.answer;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The form that an answer must have: what the CLI is told, and the check that no CLI makes. */
public final class AnswerSchema {
  /** A valid answer, and its Java value if a class was asked for. */
  public record Answer(Json json, @Nullable Object value) {}

  /** The answer is missing or wrong. The message says how. */
  public static final class Invalid extends Exception {
    Invalid(String reason) {
      super(reason);
    }
  }

  private static final Pattern FENCED =
      Pattern.compile("^```\\w*[ \\t\\r]*\\n(.*?)^```", Pattern.DOTALL | Pattern.MULTILINE);
  private static final Set<String> DATA_KEYWORDS = Set.of("const", "enum", "default", "examples");
  private static final Set<String> NAME_KEYWORDS =
      Set.of("properties", "patternProperties", "$defs", "definitions");
  private static final String WRAPPER = "value";

  private final Json schema;
  private final Schema validator;
  private final @Nullable Class<?> type;

  public AnswerSchema(Json schema, @Nullable Class<?> type) {
    this.schema = schema;
    this.type = type;
    withReferences(schema, AnswerSchema::requireLocal);
    try {
      SchemaRegistry registry =
          SchemaRegistry.withDefaultDialect(
              SpecificationVersion.DRAFT_2020_12,
              builder ->
                  builder
                      .schemaLoader(loader -> loader.fetchRemoteResources(false))
                      .schemaRegistryConfig(
                          SchemaRegistryConfig.builder()
                              .formatAssertionsEnabled(false)
                              .locale(Locale.ENGLISH)
                              .build()));
      String dialect =
          schema.string("$schema").isEmpty()
              ? SpecificationVersion.DRAFT_2020_12.getDialectId()
              : schema.string("$schema");
      validator = registry.getSchema(schema.toString(), InputFormat.JSON);
      validator.initializeValidators();
      if (type == null) {
        String errors =
            errors(registry.getSchema(com.networknt.schema.SchemaLocation.of(dialect)), schema);
        if (!errors.isEmpty()) {
          throw new IllegalArgumentException(errors);
        }
      }
    } catch (RuntimeException e) {
      throw new RequestRefusedException("The schema is not a valid JSON Schema: " + e.getMessage());
    }
  }

  private static String requireLocal(String reference) {
    if (!reference.startsWith("#")) {
      throw new RequestRefusedException(
          "The schema refers to "
              + reference
              + ", and no other document is ever fetched. Put it under $defs");
    }
    return reference;
  }

  /** The schema with each reference replaced. */
  private static Json withReferences(Json schema, UnaryOperator<String> replacement) {
    if (!schema.isObject()) {
      return schema.list().isEmpty()
          ? schema
          : Json.of(schema.list().stream().map(item -> withReferences(item, replacement)).toList());
    }
    Map<String, Object> result = new LinkedHashMap<>();
    schema
        .fields()
        .forEach(
            (keyword, value) -> {
              if (keyword.equals("$ref") || keyword.equals("$dynamicRef")) {
                result.put(keyword, replacement.apply(value.string()));
              } else if (NAME_KEYWORDS.contains(keyword) && value.isObject()) {
                Map<String, Json> named = new LinkedHashMap<>(value.fields());
                named.replaceAll((name, part) -> withReferences(part, replacement));
                result.put(keyword, named);
              } else {
                result.put(
                    keyword,
                    DATA_KEYWORDS.contains(keyword) ? value : withReferences(value, replacement));
              }
            });
    return Json.of(result);
  }

  private boolean isWrapped() {
    return !schema.string("type").equals("object");
  }

  /** The providers want an object at the root, and Claude rejects a {@code $schema} of 2020. */
  public Json forEngine() {
    Map<String, Json> fields = new LinkedHashMap<>(schema.fields());
    fields.remove("$schema");
    if (!isWrapped()) {
      return Json.of(fields);
    }
    fields =
        new LinkedHashMap<>(
            withReferences(
                    Json.of(fields),
                    to ->
                        to.matches("#|#/(?!\\$defs/).*")
                            ? "#/properties/" + WRAPPER + to.substring(1)
                            : to)
                .fields());
    fields.remove("$id");
    Json definitions = fields.remove("$defs");
    Json wrapper =
        Json.object(
            "type",
            "object",
            "properties",
            Json.object(WRAPPER, fields),
            "required",
            List.of(WRAPPER),
            "additionalProperties",
            false);
    return definitions == null ? wrapper : wrapper.with("$defs", definitions);
  }

  public boolean accepts(String text) {
    try {
      read(text);
      return true;
    } catch (Invalid e) {
      return false;
    }
  }

  public Answer read(String text) throws Invalid {
    Json json = AnswerClasses.parseExactly(text);
    if (json.equals(Json.MISSING)) {
      // A model that was only asked for JSON often fences it.
      json =
          FENCED
              .matcher(text)
              .results()
              .map(block -> AnswerClasses.parseExactly(block.group(1)))
              .reduce((earlier, later) -> later)
              .orElse(Json.MISSING);
    }
    if (json.equals(Json.MISSING)) {
      throw new Invalid(text.isBlank() ? "The model gave no answer" : "The answer is not JSON");
    }
    return check(json, "answer");
  }

  /** Checks and reads JSON in the form of {@link #forEngine}. The noun names it in the errors. */
  public Answer check(Json given, String noun) throws Invalid {
    Json json = given;
    if (isWrapped() && json.fields().keySet().equals(Set.of(WRAPPER))) {
      json = json.get(WRAPPER);
    }
    try {
      String errors = errors(validator, json);
      if (!errors.isEmpty()) {
        throw new Invalid("The " + noun + " does not match the schema: " + errors);
      }
      return new Answer(json, type == null ? null : AnswerClasses.read(json, type));
    } catch (JsonProcessingException e) {
      throw new Invalid(
          "The " + noun + " cannot be read as the class asked for: " + e.getOriginalMessage());
    } catch (RuntimeException | StackOverflowError e) {
      throw new Invalid("The " + noun + " could not be checked against the schema: " + e);
    }
  }

  private static String errors(Schema schema, Json json) {
    return schema.validate(json.toString(), InputFormat.JSON).stream()
        .limit(10)
        .map(error -> "$" + error.getInstanceLocation() + ": " + error.getMessage())
        .collect(Collectors.joining("; "));
  }
}
