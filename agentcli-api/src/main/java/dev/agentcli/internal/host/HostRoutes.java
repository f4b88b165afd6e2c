package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import dev.agentcli.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;

/**
 * The paths of a {@link dev.agentcli.spi.HostServer}. HTTP clients give up on a silent response
 * after some minutes, so a slow one is streamed, with a sign of life at intervals.
 */
final class HostRoutes implements LoopbackServer.Handler {
  private static final String CALLBACK = "/callback/";
  private static final String SESSION = "Mcp-Session-Id";
  private static final String JSON = "application/json";
  private static final String EVENTS = "text/event-stream";

  private final McpService tools;
  private final McpService callbackTools;
  private final BiFunction<String, Json, CompletableFuture<Json>> callbacks;
  private final Duration interval;

  HostRoutes(
      McpService tools,
      BiFunction<String, Json, CompletableFuture<Json>> callbacks,
      Duration interval) {
    this.tools = tools;
    this.callbacks = callbacks;
    this.interval = interval;
    callbackTools =
        new McpService(
            List.of(),
            (name, body, meta) ->
                callbacks.apply(name, body).thenApply(reply -> ToolResults.text(reply.toString())));
  }

  @Override
  public void handle(HttpExchange exchange, Json body) throws IOException, InterruptedException {
    String path = exchange.getRequestURI().getPath();
    if (path.equals("/mcp")) {
      mcp(exchange, tools, body);
    } else if (path.equals("/callbacks")) {
      mcp(exchange, callbackTools, body);
    } else if (path.startsWith(CALLBACK)) {
      CompletableFuture<Json> reply = callbacks.apply(path.substring(CALLBACK.length()), body);
      respond(exchange, reply, JSON, count -> " ", text -> text);
    } else {
      exchange.sendResponseHeaders(404, -1);
    }
  }

  private void mcp(HttpExchange exchange, McpService service, Json message)
      throws IOException, InterruptedException {
    if (message.string("method").equals("initialize")) {
      exchange.getResponseHeaders().set(SESSION, UUID.randomUUID().toString());
    }
    String session = Objects.toString(exchange.getRequestHeaders().getFirst(SESSION), "");
    Json token = message.get("params").get("_meta").get("progressToken");
    respond(
        exchange,
        service.handle(session, message),
        EVENTS,
        count -> token.exists() ? event(progress(token, count).toString()) : ":\n\n",
        HostRoutes::event);
  }

  private static Json progress(Json token, int count) {
    return Json.object(
        "jsonrpc", "2.0",
        "method", "notifications/progress",
        "params", Json.object("progressToken", token, "progress", count));
  }

  private static String event(String json) {
    return "event: message\ndata: " + json + "\n\n";
  }

  private void respond(
      HttpExchange exchange,
      CompletableFuture<Json> reply,
      String streamType,
      IntFunction<String> signOfLife,
      UnaryOperator<String> streamed)
      throws IOException, InterruptedException {
    int signs = 0;
    try {
      while (!isDoneInTime(reply)) {
        if (signs == 0) {
          exchange.getResponseHeaders().set("Content-Type", streamType);
          exchange.sendResponseHeaders(200, 0);
        }
        exchange.getResponseBody().write(signOfLife.apply(++signs).getBytes(UTF_8));
        exchange.getResponseBody().flush();
      }
    } finally {
      // A client that has gone away no longer waits for the call.
      reply.cancel(true);
    }
    String text = reply.isCompletedExceptionally() ? "" : reply.join().toString();
    if (signs > 0) {
      exchange
          .getResponseBody()
          .write((text.isEmpty() ? "" : streamed.apply(text)).getBytes(UTF_8));
    } else if (text.isEmpty()) {
      exchange.sendResponseHeaders(reply.isCompletedExceptionally() ? 503 : 202, -1);
    } else {
      byte[] bytes = text.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", JSON);
      exchange.sendResponseHeaders(200, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private boolean isDoneInTime(CompletableFuture<Json> reply) throws InterruptedException {
    try {
      reply.get(interval.toMillis(), TimeUnit.MILLISECONDS);
      return true;
    } catch (ExecutionException | CancellationException e) {
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }
}
