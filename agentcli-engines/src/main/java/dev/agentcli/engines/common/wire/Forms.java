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

  private Forms() {}

  /** Asks the form, and calls back with the reply: its {@code action}, and any {@code content}. */
  public static void ask(
      String id, String message, Json schema, Out out, BiConsumer<Json, Out> reply) {
    Map<String, Json> properties = schema.get("properties").fields();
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

  private static Field field(String message, String name, Json property, boolean optional) {
    String title = either(property.string("title"), name);
    String description = property.string("description");
    String type = property.string("type");
    List<Question.Choice> choices = List.copyOf(choices(property).keySet());
    return new Field(
        message,
        description.isEmpty() ? title : title + ": " + description,
        choices,
        type.equals("array"),
        choices.isEmpty(),
        optional,
        text -> !isNumeric(type) || isNumber(text, property));
  }

  private static Map<Question.Choice, Json> choices(Json property) {
    Map<Question.Choice, Json> choices = new LinkedHashMap<>();
    if (property.string("type").equals("boolean")) {
      choices.put(new Question.Choice(YES, ""), Json.of(true));
      choices.put(new Question.Choice("No", ""), Json.of(false));
    }
    Json item = property.string("type").equals("array") ? property.get("items") : property;
    item.list("enum").forEach(value -> choices.put(new Question.Choice(label(value), ""), value));
    for (Json option : item.list(item.get("oneOf").exists() ? "oneOf" : "anyOf")) {
      Json value = option.get("const");
      choices.put(
          new Question.Choice(
              either(option.string("title"), label(value)), option.string("description")),
          value);
    }
    return choices;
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
    return choices(property).entrySet().stream()
        .filter(choice -> choice.getKey().label().equals(answer))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElseGet(() -> isNumeric(property.string("type")) ? Json.parse(answer) : Json.of(answer));
  }
}
