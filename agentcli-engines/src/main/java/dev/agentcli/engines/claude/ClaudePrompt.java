package dev.agentcli.engines.claude;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A request as the user message that Claude Code is sent. */
record ClaudePrompt(Request request, Installation installation) {
  private static final int MAX_BYTES = 10_000_000;

  /** The schema of the answer tool. Any other is in the prompt. */
  Optional<Json> schema() {
    boolean formats = ClaudeVersion.MARKED_PROMPTS.isIn(installation);
    return request.schema().filter(schema -> ClaudeSchema.isTaken(schema, formats));
  }

  private String text() {
    if (request.task() == Request.Task.COMPACT) {
      return "/compact";
    }
    String text =
        schema().isPresent()
            ? request.prompt()
            : PromptText.withSchema(request.prompt(), request.schema());
    if (request.command().isEmpty()) {
      return text;
    }
    String arguments = request.access().isConfined() ? Mentions.asCodeInArguments(text) : text;
    return "/" + request.command().get() + " " + arguments;
  }

  /** Refuses what Claude Code would not pass on as it is. */
  void check() {
    String text = text();
    if (text.getBytes(UTF_8).length > MAX_BYTES) {
      throw new RequestRefusedException(
          "The prompt is over Claude Code's limit of 10 MB. Put the bulk in a file");
    }
    if (!ClaudeVersion.MARKED_PROMPTS.isIn(installation)
        && request.task() == Request.Task.PROMPT
        && (text.startsWith("/") || text.contains("@"))) {
      throw new RequestRefusedException(
          "Claude Code %s would act on the prompt's '/' or '@'. Update it to %s or later"
              .formatted(installation.version(), ClaudeVersion.MARKED_PROMPTS.number()));
    }
  }

  String line(String uuid) {
    return line(uuid, content(), request.task() == Request.Task.PROMPT);
  }

  /** With {@code asText}, "/command" and "@file" stay text. */
  static String line(String uuid, Json content, boolean asText) {
    Json line =
        Json.object("type", "user", "message", Json.object("role", "user", "content", content))
            .with("parent_tool_use_id", null)
            .with("uuid", uuid);
    return (asText ? line.with("client_composed", true) : line) + "\n";
  }

  private Json content() {
    if (request.attachments().isEmpty()) {
      return Json.of(text());
    }
    List<Json> blocks = new ArrayList<>();
    for (Attachment file : request.attachments()) {
      Json source =
          Json.object("type", "base64", "media_type", file.mediaType(), "data", file.base64());
      blocks.add(Json.object("type", file.isImage() ? "image" : "document", "source", source));
    }
    blocks.add(Json.object("type", "text", "text", text()));
    return Json.of(blocks);
  }
}
