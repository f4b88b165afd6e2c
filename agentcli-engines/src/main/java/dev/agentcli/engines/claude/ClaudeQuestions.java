package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.Question;
import dev.agentcli.engines.common.wire.Forms;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The model's questions and MCP servers' forms. */
final class ClaudeQuestions {
  static final String TOOL = "AskUserQuestion";

  private final ClaudeControl control;
  private final ClaudeTools tools;

  ClaudeQuestions(ClaudeControl control, ClaudeTools tools) {
    this.control = control;
    this.tools = tools;
    control.serve("elicitation", this::form);
  }

  /** Takes the {@code can_use_tool} request for the tool, whose new input holds the answers. */
  void ask(String id, Json request, Out out) {
    Json input = request.get("input");
    List<Field> fields = input.list("questions").stream().map(ClaudeQuestions::field).toList();
    out.question(
        id,
        fields,
        (given, later) -> {
          if (given.isEmpty()) {
            // No permission was refused.
            tools.deniedByHost(request.string("tool_use_id"));
            control.respond(
                id, Json.object("behavior", "deny", "message", "The user gave no answer"), later);
            return;
          }
          Map<String, String> answers = new LinkedHashMap<>();
          for (int at = 0; at < fields.size(); at++) {
            answers.put(fields.get(at).text(), String.join(", ", given.get().get(at)));
          }
          control.respond(
              id,
              Json.object("behavior", "allow", "updatedInput", input.with("answers", answers)),
              later);
        });
  }

  private static Field field(Json question) {
    return Field.of(
        question.string("header"),
        question.string("question"),
        question.list("options").stream()
            .map(
                option -> new Question.Choice(option.string("label"), option.string("description")))
            .toList(),
        question.isTrue("multiSelect"));
  }

  private void form(String id, Json request, Out out) {
    if (request.string("mode").equals("url")) {
      control.respond(id, Json.object("action", "decline"), out);
    } else {
      Forms.ask(
          id,
          request.string("message"),
          request.get("requested_schema"),
          out,
          (reply, later) -> control.respond(id, reply, later));
    }
  }
}
