package dev.agentcli.testkit.internal.model;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Anthropic's Messages API. */
public final class MessagesWire extends ModelWire {
  private static final String SIGNATURE = "c2NyaXB0ZWQ=";

  private final String id = id("msg_");
  private final List<Json> content = new ArrayList<>();
  private Json block = Json.MISSING;

  public MessagesWire(Response reply, String model, OutputStream out) {
    super(reply, model, out);
  }

  /** After {@link #stream}, the same response for a request that asked for no stream. */
  public Json message() {
    return message(content, allOutput()).with("stop_reason", stopReason());
  }

  private Json message(List<Json> blocks, long output) {
    return object("id", id, "type", "message", "role", "assistant", "model", model)
        .with("content", blocks)
        .with("stop_reason", null)
        .with(
            "usage",
            object(
                "input_tokens", reply.usage().inputTokens().orElse(0),
                "cache_read_input_tokens", reply.usage().cachedInputTokens().orElse(0),
                "cache_creation_input_tokens", reply.usage().cacheWriteTokens().orElse(0),
                "output_tokens", output));
  }

  @Override
  void start() throws IOException {
    event("message_start", "message", message(List.of(), 1));
  }

  @Override
  void open(Response.Part part) throws IOException {
    if (part instanceof Response.Tool tool) {
      block =
          object("type", "tool_use", "id", id("toolu_"), "name", flatName(tool), "input", object());
    } else {
      block = object("type", field(part), field(part), "");
    }
    event("content_block_start", "index", content.size(), "content_block", block);
  }

  @Override
  void delta(Response.Part part, String piece) throws IOException {
    delta(
        part instanceof Response.Tool
            ? object("type", "input_json_delta", "partial_json", piece)
            : object("type", field(part) + "_delta", field(part), piece));
  }

  private void delta(Json delta) throws IOException {
    event("content_block_delta", "index", content.size(), "delta", delta);
  }

  @Override
  void close(Response.Part part, String whole) throws IOException {
    if (part instanceof Response.Reasoning) {
      delta(object("type", "signature_delta", "signature", SIGNATURE));
      block = block.with("signature", SIGNATURE);
    }
    event("content_block_stop", "index", content.size());
    content.add(
        part instanceof Response.Tool
            ? block.with("input", Json.parse(whole))
            : block.with(field(part), whole));
  }

  @Override
  void finish() throws IOException {
    event(
        "message_delta",
        "delta",
        object("stop_reason", stopReason()),
        "usage",
        object("output_tokens", allOutput()));
    event("message_stop");
  }

  private String stopReason() {
    return switch (reply.ending()) {
      case TOKEN_LIMIT -> "max_tokens";
      case CONTENT_FILTER -> "refusal";
      case FINISHED, CUT -> reply.callsTools() ? "tool_use" : "end_turn";
    };
  }

  private static String field(Response.Part part) {
    return part instanceof Response.Text ? "text" : "thinking";
  }
}
