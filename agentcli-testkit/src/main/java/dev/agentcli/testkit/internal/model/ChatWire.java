package dev.agentcli.testkit.internal.model;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** OpenAI's chat completions API. */
public final class ChatWire extends ModelWire {
  private final Json chunk;
  private int toolIndex;

  public ChatWire(Response reply, String model, OutputStream out) {
    super(reply, model, out);
    chunk =
        object("id", id("chatcmpl-"), "object", "chat.completion.chunk", "model", model)
            .with("created", System.currentTimeMillis() / 1000);
  }

  @Override
  void start() throws IOException {
    choice(object("role", "assistant"), null);
  }

  @Override
  void open(Response.Part part) throws IOException {
    if (part instanceof Response.Tool tool) {
      String type = tool.custom() ? "custom" : "function";
      toolCall(
          object("id", id("call_"), "type", type)
              .with(type, input(tool, "").with("name", flatName(tool))));
    }
  }

  @Override
  void delta(Response.Part part, String piece) throws IOException {
    if (part instanceof Response.Tool tool) {
      toolCall(object(tool.custom() ? "custom" : "function", input(tool, piece)));
    } else {
      choice(object(part instanceof Response.Text ? "content" : "reasoning_content", piece), null);
    }
  }

  @Override
  void close(Response.Part part, String whole) {
    if (part instanceof Response.Tool) {
      toolIndex++;
    }
  }

  @Override
  void finish() throws IOException {
    choice(
        object(),
        switch (reply.ending()) {
          case TOKEN_LIMIT -> "length";
          case CONTENT_FILTER -> "content_filter";
          case FINISHED, CUT -> reply.callsTools() ? "tool_calls" : "stop";
        });
    Json usage =
        object(
            "prompt_tokens", allInput(),
            "completion_tokens", allOutput(),
            "total_tokens", allInput() + allOutput(),
            "prompt_tokens_details",
                object("cached_tokens", reply.usage().cachedInputTokens().orElse(0)),
            "completion_tokens_details",
                object("reasoning_tokens", reply.usage().reasoningTokens().orElse(0)));
    data(chunk.with("choices", List.of()).with("usage", usage));
    data("[DONE]");
  }

  private static Json input(Response.Tool tool, String text) {
    return object(tool.custom() ? "input" : "arguments", text);
  }

  private void toolCall(Json call) throws IOException {
    choice(object("tool_calls", List.of(call.with("index", toolIndex))), null);
  }

  private void choice(Json delta, @Nullable String finishReason) throws IOException {
    Json choice = object("index", 0, "delta", delta, "finish_reason", finishReason);
    data(chunk.with("choices", List.of(choice)));
  }

  private void data(Object payload) throws IOException {
    write("data: " + payload + "\n\n");
  }
}
