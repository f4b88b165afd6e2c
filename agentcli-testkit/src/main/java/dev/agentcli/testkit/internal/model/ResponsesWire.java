package dev.agentcli.testkit.internal.model;

import static dev.agentcli.Json.object;

import dev.agentcli.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** OpenAI's Responses API. */
public final class ResponsesWire extends ModelWire {
  private final Json response;
  private Json item = Json.MISSING;
  private int index;

  public ResponsesWire(Response reply, String model, OutputStream out) {
    super(reply, model, out);
    response = object("id", id("resp_"), "model", model);
  }

  @Override
  void start() throws IOException {
    event("response.created", "response", response);
  }

  @Override
  void open(Response.Part part) throws IOException {
    if (part instanceof Response.Tool tool) {
      item =
          object("type", tool.custom() ? "custom_tool_call" : "function_call", "id", id("fc_"))
              .with("call_id", id("call_"))
              .with("name", tool.name())
              .with(inputField(tool), "");
      if (!tool.namespace().isEmpty()) {
        item = item.with("namespace", tool.namespace());
      }
    } else if (part instanceof Response.Text) {
      item = object("type", "message", "id", id("msg_"), "role", "assistant", "content", List.of());
    } else {
      item = object("type", "reasoning", "id", id("rs_"), "summary", List.of());
    }
    event("response.output_item.added", "output_index", index, "item", item);
  }

  @Override
  void delta(Response.Part part, String piece) throws IOException {
    String kind = part instanceof Response.Text ? "output_text" : "reasoning_summary_text";
    if (part instanceof Response.Tool tool) {
      kind = tool.custom() ? "custom_tool_call_input" : "function_call_arguments";
    }
    String position = part instanceof Response.Reasoning ? "summary_index" : "content_index";
    event("response." + kind + ".delta", "item_id", item.get("id"), position, 0, "delta", piece);
  }

  @Override
  void close(Response.Part part, String whole) throws IOException {
    if (part instanceof Response.Tool tool) {
      item = item.with(inputField(tool), whole);
    } else if (part instanceof Response.Text) {
      item = item.with("content", List.of(object("type", "output_text", "text", whole)));
    } else {
      item = item.with("summary", List.of(object("type", "summary_text", "text", whole)));
    }
    event("response.output_item.done", "output_index", index++, "item", item);
  }

  @Override
  void finish() throws IOException {
    Json counted =
        response.with(
            "usage",
            object(
                "input_tokens", allInput(),
                "input_tokens_details",
                    object("cached_tokens", reply.usage().cachedInputTokens().orElse(0)),
                "output_tokens", allOutput(),
                "output_tokens_details",
                    object("reasoning_tokens", reply.usage().reasoningTokens().orElse(0)),
                "total_tokens", allInput() + allOutput()));
    if (reply.ending() == Response.Ending.FINISHED) {
      event("response.completed", "response", counted);
    } else {
      String reason =
          reply.ending() == Response.Ending.TOKEN_LIMIT ? "max_output_tokens" : "content_filter";
      event(
          "response.incomplete",
          "response",
          counted.with("incomplete_details", object("reason", reason)));
    }
  }

  private static String inputField(Response.Tool tool) {
    return tool.custom() ? "input" : "arguments";
  }
}
