package dev.agentcli.engines.common.wire;

import dev.agentcli.Json;
import dev.agentcli.Question;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** A form of MCP's or ACP's elicitation: a flat JSON Schema, asked field by field. */
public final class Forms {
  private static final String YES = "Yes";

  private record Option(String description, Json value) {}

  private Forms() {}

  /** Asks the form, and calls back with the reply: its {@code action}, and any {@code content}. */
  public static void ask(
      String id, String message, Json schema, Out out, BiConsumer<Json, Out> reply) {
    Map<String, Json> properties = new LinkedHashMap<>(schema.get("properties").fields());
    properties.replaceAll((name, property) -> withoutNull(property));
    List<Json> required = schema.list("required");
    List<Field> fields = new ArrayList<>();
    properties.forEach(
        (name, property) ->
            fields.add(field(message, name, property, !required.contains(Json.of(name)))));
    if (fields.isEmpty()) {
      // Such a form asks only for consent.
      fields.add(field("", message, Json.object("type", "boolean"), false));
    }
    out.question(
        id,
        fields,
        (answers, later) ->
            reply.accept(
                answers
                    .filter(given -> !properties.isEmpty() || given.get(0).contains(YES))
                    .map(
                        given ->
                            Json.object("action", "accept", "content", content(properties, given)))
                    .orElse(Json.object("action", "decline")),
                later));
  }

  /** Servers write an optional field's type as a choice between it and null. */
  private static Json withoutNull(Json property) {
    Json plain = property;
    List<Json> options =
        property.list("anyOf").stream()
            .filter(option -> !option.string("type").equals("null"))
            .toList();
    if (options.size() == 1 && !options.get(0).get("const").exists()) {
      for (Map.Entry<String, Json> keyword : options.get(0).fields().entrySet()) {
        plain = plain.with(keyword.getKey(), keyword.getValue());
      }
    }
    List<Json> types =
        property.list("type").stream().filter(type -> !type.string().equals("null")).toList();
    return types.size() == 1 ? plain.with("type", types.get(0)) : plain;
  }

  private static Field field(String message, String name, Json property, boolean optional) {
    String title = either(property.string("title"), name);
    String description = property.string("description");
    String type = property.string("type");
    List<Question.Choice> choices =
        choices(property).entrySet().stream()
            .map(each -> new Question.Choice(each.getKey(), each.getValue().description))
            .toList();
    return new Field(
        message,
        description.isEmpty() ? title : title + ": " + description,
        choices,
        type.equals("array"),
        choices.isEmpty(),
        optional,
        text -> isNumeric(type) ? isNumber(text, property) : hasLength(text, property));
  }

  /** By label. */
  private static Map<String, Option> choices(Json property) {
    Map<String, Option> choices = new LinkedHashMap<>();
    if (property.string("type").equals("boolean")) {
      add(YES, "", Json.of(true), choices);
      add("No", "", Json.of(false), choices);
    }
    Json item = property.string("type").equals("array") ? property.get("items") : property;
    List<Json> values = item.list("enum");
    List<Json> names = item.list("enumNames");
    for (int i = 0; i < values.size(); i++) {
      add(i < names.size() ? names.get(i).string() : "", "", values.get(i), choices);
    }
    for (Json option : item.list(item.get("oneOf").exists() ? "oneOf" : "anyOf")) {
      add(option.string("title"), option.string("description"), option.get("const"), choices);
    }
    return choices;
  }

  /** An answer is a label, so no two values may have the same. */
  private static void add(
      String title, String description, Json value, Map<String, Option> choices) {
    if (value.exists()) {
      String label = either(title, label(value));
      choices.put(
          choices.containsKey(label) ? label + " (" + label(value) + ")" : label,
          new Option(description, value));
    }
  }

  private static String either(String text, String otherwise) {
    return text.isEmpty() ? otherwise : text;
  }

  private static String label(Json value) {
    return either(value.string(), value.toString());
  }

  private static boolean isNumeric(String type) {
    return type.equals("number") || type.equals("integer");
  }

  private static boolean isNumber(String text, Json property) {
    return Json.object("value", Json.parse(text))
        .decimal("value")
        .filter(
            value ->
                property.string("type").equals("number") || value.stripTrailingZeros().scale() <= 0)
        .filter(value -> value.compareTo(property.decimal("minimum").orElse(value)) >= 0)
        .filter(value -> value.compareTo(property.decimal("maximum").orElse(value)) <= 0)
        .isPresent();
  }

  private static boolean hasLength(String text, Json property) {
    int length = text.codePointCount(0, text.length());
    return length >= property.integer("minLength").orElse(0)
        && length <= property.integer("maxLength").orElse(length);
  }

  private static Map<String, Object> content(
      Map<String, Json> properties, List<List<String>> answers) {
    Map<String, Object> content = new LinkedHashMap<>();
    int index = 0;
    for (Map.Entry<String, Json> property : properties.entrySet()) {
      List<Json> values =
          answers.get(index++).stream().map(answer -> value(property.getValue(), answer)).toList();
      if (!values.isEmpty()) {
        content.put(
            property.getKey(),
            property.getValue().string("type").equals("array") ? values : values.get(0));
      }
    }
    return content;
  }

  private static Json value(Json property, String answer) {
    Option chosen = choices(property).get(answer);
    if (chosen != null) {
      return chosen.value;
    }
    return isNumeric(property.string("type")) ? Json.parse(answer) : Json.of(answer);
  }
}
