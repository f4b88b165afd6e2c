package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.Question;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** The model's questions, which come as a form with a second field for an answer of one's own. */
final class OpenCodeQuestions {
  private static final String OTHER = "_custom";

  private OpenCodeQuestions() {}

  static boolean areIn(Json form) {
    return form.get("requestedSchema").get("properties").get("q0").exists();
  }

  static void ask(String id, Json form, Out out, BiConsumer<Json, Out> reply) {
    Map<String, Json> asked =
        new LinkedHashMap<>(form.get("requestedSchema").get("properties").fields());
    asked.keySet().removeIf(name -> name.endsWith(OTHER));
    out.question(
        id,
        asked.values().stream().map(OpenCodeQuestions::field).toList(),
        (answers, later) ->
            reply.accept(
                answers
                    .map(given -> Json.object("action", "accept", "content", content(asked, given)))
                    .orElse(Json.object("action", "decline")),
                later));
  }

  private static Field field(Json property) {
    boolean many = property.string("type").equals("array");
    List<Question.Choice> choices =
        (many ? property.get("items").list("anyOf") : property.list("oneOf"))
            .stream()
                .map(
                    option ->
                        new Question.Choice(option.string("const"), option.string("description")))
                .toList();
    return Field.of(property.string("title"), property.string("description"), choices, many);
  }

  private static Map<String, Object> content(Map<String, Json> asked, List<List<String>> answers) {
    Map<String, Object> content = new LinkedHashMap<>();
    int index = 0;
    for (Map.Entry<String, Json> property : asked.entrySet()) {
      Field field = field(property.getValue());
      List<String> labels = field.choices().stream().map(Question.Choice::label).toList();
      List<String> given = answers.get(index++);
      List<String> chosen = given.stream().filter(labels::contains).toList();
      List<String> own = given.stream().filter(answer -> !labels.contains(answer)).toList();
      if (!chosen.isEmpty()) {
        content.put(property.getKey(), field.allowsMany() ? chosen : chosen.get(0));
      }
      if (!own.isEmpty()) {
        boolean isPlain = labels.isEmpty() && !field.allowsMany();
        content.put(property.getKey() + (isPlain ? "" : OTHER), String.join(", ", own));
      }
    }
    return content;
  }
}
