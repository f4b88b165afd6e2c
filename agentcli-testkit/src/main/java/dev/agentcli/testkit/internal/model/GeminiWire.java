package dev.agentcli.testkit.internal.model;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Google's Gemini API. A tool call comes whole. */
public final class GeminiWire extends ModelWire {
  private final List<Json> parts = new ArrayList<>();
  private Json last = Json.MISSING;

  public GeminiWire(Response reply, String model, OutputStream out) {
    super(reply, model, out);
  }

  @Override
  void start() {}

  @Override
  void open(Response.Part part) {}

  @Override
  void delta(Response.Part part, String piece) throws IOException {
    if (part instanceof Response.Text) {
      send(candidate(object("text", piece)), Json.MISSING);
    }
  }

  @Override
  void close(Response.Part part, String whole) throws IOException {
    if (part instanceof Response.Tool tool) {
      Json call = object("name", flatName(tool), "args", Json.parse(whole));
      send(candidate(object("functionCall", call)), Json.MISSING);
    } else if (part instanceof Response.Reasoning) {
      send(candidate(object("text", whole, "thought", true)), Json.MISSING);
    }
  }

  @Override
  void finish() throws IOException {
    String reason =
        switch (reply.ending()) {
          case TOKEN_LIMIT -> "MAX_TOKENS";
          case CONTENT_FILTER -> "SAFETY";
          case FINISHED, CUT -> "STOP";
        };
    send(
        candidate(object("text", "")).with("finishReason", reason),
        object(
            "promptTokenCount", allInput(),
            "cachedContentTokenCount", reply.usage().cachedInputTokens().orElse(0),
            "candidatesTokenCount", reply.usage().outputTokens().orElse(0),
            "thoughtsTokenCount", reply.usage().reasoningTokens().orElse(0),
            "totalTokenCount", allInput() + allOutput()));
  }

  private static Json candidate(Json part) {
    return object("content", object("role", "model", "parts", List.of(part)));
  }

  private void send(Json candidate, Json usage) throws IOException {
    Json response = object("candidates", List.of(candidate), "modelVersion", model);
    last = usage.exists() ? response.with("usageMetadata", usage) : response;
    parts.addAll(candidate.get("content").list("parts"));
    write("data: " + last + "\n\n");
  }

  /** What was streamed, as one response. */
  public Json whole() {
    Json content = object("role", "model", "parts", parts);
    return last.with(
        "candidates", List.of(last.list("candidates").get(0).with("content", content)));
  }
}
