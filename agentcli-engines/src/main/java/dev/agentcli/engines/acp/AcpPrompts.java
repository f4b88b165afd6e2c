package dev.agentcli.engines.acp;

import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.spi.PromptText;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The content blocks of what we send as a prompt. */
public final class AcpPrompts {
  private static final String DENIALS = "These tool calls were denied and did not run:\n- ";

  private AcpPrompts() {}

  static List<Json> of(Request request, String instructions, AcpTraits traits) {
    return of(request.prompt(), request, instructions, traits);
  }

  static List<Json> of(String prompt, Request request, String instructions, AcpTraits traits) {
    String text =
        PromptText.withInstructions(PromptText.withSchema(prompt, request.schema()), instructions);
    return withImages(PromptText.escaped(text, traits.commandMarks()), request);
  }

  /** A command must come first, so the instructions follow its arguments. */
  static List<Json> command(String name, Request request, String instructions) {
    String arguments = PromptText.withSchema(request.prompt(), request.schema());
    String after =
        instructions.isEmpty() ? "" : "\n\n" + PromptText.withInstructions("", instructions);
    return withImages(("/" + name + " " + arguments + after).strip(), request);
  }

  /** The user's own words in a past prompt, or empty if it has none. */
  public static Optional<String> ofUser(String prompt) {
    return Optional.of(prompt.replaceFirst("^\u2060", ""))
        .filter(text -> !text.isEmpty() && !text.startsWith(DENIALS));
  }

  private static List<Json> withImages(String text, Request request) {
    List<Json> blocks = new ArrayList<>(List.of(text(text)));
    for (Attachment file : request.attachments()) {
      blocks.add(Json.object("type", "image", "mimeType", file.mediaType(), "data", file.base64()));
    }
    return blocks;
  }

  /** Has the model go on, where the agent stopped it at these denials. */
  static List<Json> after(List<String> denials) {
    return List.of(
        text(
            DENIALS
                + String.join("\n- ", denials)
                + "\n\nThe task is not cancelled. Go on with it without them, and repeat one only if its reason says to."));
  }

  static Json text(String text) {
    return Json.object("type", "text", "text", text);
  }
}
