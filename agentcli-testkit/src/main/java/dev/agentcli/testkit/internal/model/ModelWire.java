package dev.agentcli.testkit.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Threads;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Writes one {@link Response} as a provider's stream of server-sent events. */
public abstract class ModelWire {
  private static final int DELTA_CODE_POINTS = 8;
  private static final int MOST_DELTAS = 64;

  final Response reply;
  final String model;
  private final OutputStream out;

  ModelWire(Response reply, String model, OutputStream out) {
    this.reply = reply;
    this.model = model;
    this.out = out;
  }

  abstract void start() throws IOException;

  /** Opens the block that this part begins. */
  abstract void open(Response.Part part) throws IOException;

  abstract void delta(Response.Part part, String piece) throws IOException;

  abstract void close(Response.Part part, String whole) throws IOException;

  abstract void finish() throws IOException;

  public final void stream() throws IOException, InterruptedException {
    start();
    Response.Part block = null;
    StringBuilder whole = new StringBuilder();
    for (Response.Part part : reply.parts()) {
      if (part instanceof Response.Wait wait) {
        Threads.await(wait.arrive().get());
        continue;
      }
      if (!(part instanceof Response.Text && block instanceof Response.Text)) {
        closeIfOpen(block, whole);
        block = part;
        open(part);
      }
      for (String piece : pieces(content(part))) {
        whole.append(piece);
        delta(part, piece);
      }
    }
    if (reply.ending() == Response.Ending.CUT) {
      // The HTTP server drops the connection of a handler that throws.
      throw new IOException("The script cuts the stream here");
    }
    closeIfOpen(block, whole);
    finish();
  }

  private void closeIfOpen(Response.@Nullable Part block, StringBuilder whole) throws IOException {
    if (block != null) {
      close(block, whole.toString());
      whole.setLength(0);
    }
  }

  /** Sends an event whose name is also its {@code type}. */
  final void event(String type, @Nullable Object... fields) throws IOException {
    write("event: " + type + "\ndata: " + Json.object(fields).with("type", type) + "\n\n");
  }

  final void write(String frame) throws IOException {
    out.write(frame.getBytes(UTF_8));
    out.flush();
  }

  /** Input as OpenAI counts it, with the cached part included. */
  final long allInput() {
    return reply.usage().inputTokens().orElse(0)
        + reply.usage().cachedInputTokens().orElse(0)
        + reply.usage().cacheWriteTokens().orElse(0);
  }

  final long allOutput() {
    return reply.usage().outputTokens().orElse(0) + reply.usage().reasoningTokens().orElse(0);
  }

  static String id(String prefix) {
    return prefix + UUID.randomUUID().toString().replace("-", "").substring(0, 20);
  }

  static String flatName(Response.Tool tool) {
    return tool.namespace().isEmpty() ? tool.name() : tool.namespace() + "__" + tool.name();
  }

  private static String content(Response.Part part) {
    if (part instanceof Response.Tool tool) {
      return tool.input();
    }
    return part instanceof Response.Text text ? text.text() : ((Response.Reasoning) part).text();
  }

  private static List<String> pieces(String text) {
    int[] points = text.codePoints().toArray();
    int size = Math.max(DELTA_CODE_POINTS, points.length / MOST_DELTAS);
    List<String> pieces = new ArrayList<>();
    for (int at = 0; at < points.length; at += size) {
      pieces.add(new String(points, at, Math.min(size, points.length - at)));
    }
    return pieces;
  }
}
