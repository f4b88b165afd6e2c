package dev.agentcli.engines.acp;

import dev.agentcli.Attachment;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.Schemas;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;

/** The content blocks of what we send as a prompt. */
final class AcpPrompts {
  private AcpPrompts() {}

  static List<Json> of(Request request, String instructions, AcpTraits traits) {
    String text =
        RepositoryInstructions.aheadOf(
            Schemas.inPrompt(request.prompt(), request.schema()), instructions);
    // Agents trim a prompt before they look for a command, and a word joiner is no white space.
    String command = "^(?=[\\s\\p{Z}\\uFEFF]*+[" + traits.commandMarks() + "])";
    List<Json> blocks = new ArrayList<>(List.of(text(text.replaceFirst(command, "\u2060"))));
    for (Attachment file : request.attachments()) {
      blocks.add(Json.object("type", "image", "mimeType", file.mediaType(), "data", file.base64()));
    }
    return blocks;
  }

  /** Has the model go on, where the agent stopped it at these denials. */
  static List<Json> after(List<String> denials) {
    return List.of(
        text(
            "These tool calls were denied and did not run:\n- "
                + String.join("\n- ", denials)
                + "\n\nThe task is not cancelled. Go on with it without them, and do not repeat them."));
  }

  static Json text(String text) {
    return Json.object("type", "text", "text", text);
  }
}
