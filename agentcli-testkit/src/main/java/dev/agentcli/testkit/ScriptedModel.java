package dev.agentcli.testkit;

import static dev.agentcli.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentcli.Json;
import dev.agentcli.testkit.internal.Arrivals;
import dev.agentcli.testkit.internal.Threads;
import dev.agentcli.testkit.internal.model.ChatWire;
import dev.agentcli.testkit.internal.model.GeminiWire;
import dev.agentcli.testkit.internal.model.MessagesWire;
import dev.agentcli.testkit.internal.model.ModelWire;
import dev.agentcli.testkit.internal.model.Response;
import dev.agentcli.testkit.internal.model.ResponsesWire;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A model server on loopback for a real agent CLI to talk to. It speaks Anthropic Messages, OpenAI
 * Responses, chat completions and Gemini's streaming API, whichever the request's path asks for.
 * Thread-safe. Close it to free its port and end the replies that are still held.
 *
 * <pre>{@code
 * try (ScriptedModel model = ScriptedModel.start()) {
 *   ScriptedHome home = ScriptedHome.create(temp, model);
 *   model.enqueue(Reply.read(pom), Reply.text("Fine"));
 *   // Run the CLI with home.environment() and no other variable.
 *   assertTrue(model.requests().get(1).mentions("<artifactId>"));
 * }
 * }</pre>
 */
public final class ScriptedModel implements AutoCloseable {
  /** A provider's wire format. */
  public enum Api {
    ANTHROPIC_MESSAGES("/messages"),
    OPENAI_RESPONSES("/responses"),
    CHAT_COMPLETIONS("/chat/completions"),
    GEMINI(":streamGenerateContent");

    private final String path;

    Api(String path) {
      this.path = path;
    }
  }

  /**
   * What a CLI asked of the model.
   *
   * @param headers by lower-case name
   * @param body with Gemini's model, which is in the path, added as {@code model}
   */
  public record Request(Api api, Map<String, String> headers, Json body) {
    public Request {
      headers = Map.copyOf(headers);
    }

    public String model() {
      return body.string("model");
    }

    /** Whether any one string of the body, at any depth, contains this text. */
    public boolean mentions(String text) {
      return mentions(body, text);
    }

    private static boolean mentions(Json json, String text) {
      return json.string().contains(text)
          || Stream.concat(json.list().stream(), json.fields().values().stream())
              .anyMatch(child -> mentions(child, text));
    }

    @Override
    public String toString() {
      return "Request[" + api + ", " + model() + "]";
    }
  }

  private final HttpServer server;
  private final ExecutorService handlers = Executors.newCachedThreadPool(Threads.named("model"));
  private final Queue<Reply> queue = new ArrayDeque<>();
  private final List<Request> requests = new ArrayList<>();
  private Function<Request, Reply> fallback =
      request -> Reply.error(400, "invalid_request_error", "The scripted model has no reply left");

  private ScriptedModel(HttpServer server) {
    this.server = server;
  }

  /** Starts a server on a free port. */
  public static ScriptedModel start() {
    try {
      InetAddress loopback = InetAddress.getByAddress(new byte[] {127, 0, 0, 1});
      HttpServer server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
      ScriptedModel model = new ScriptedModel(server);
      server.createContext("/", model::handle);
      server.setExecutor(model.handlers);
      server.start();
      return model;
    } catch (IOException e) {
      throw new UncheckedIOException("The scripted model cannot listen on loopback", e);
    }
  }

  /** The server's address, with no path. OpenAI's clients want {@code /v1} after it. */
  public URI uri() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  /** Queues replies, of which each request takes the next. */
  public synchronized ScriptedModel enqueue(Reply... replies) {
    queue.addAll(List.of(replies));
    return this;
  }

  /** Answers every request that finds the queue empty. The default is an HTTP 400 that says so. */
  public ScriptedModel fallback(Reply reply) {
    return fallback(request -> reply);
  }

  /**
   * As {@link #fallback(Reply)}, with a reply that depends on the request. If the function throws,
   * the answer is an HTTP 400 that says so.
   */
  public synchronized ScriptedModel fallback(Function<Request, Reply> replies) {
    fallback = replies;
    return this;
  }

  /** The requests so far. OpenCode's requests for a title are answered apart, and are not here. */
  public synchronized List<Request> requests() {
    return List.copyOf(requests);
  }

  /** Forgets the requests so far, each of which holds a whole history. The next has index 0. */
  public synchronized void forgetRequests() {
    requests.clear();
  }

  /**
   * Waits for the request with this index, counted from 0.
   *
   * @throws AssertionError if it has not come within 60 seconds
   */
  public Request awaitRequest(int index) throws InterruptedException {
    return Arrivals.await(this, requests, index, "Request");
  }

  @Override
  public void close() {
    handlers.shutdownNow();
    server.stop(0);
  }

  private void handle(HttpExchange exchange) throws IOException {
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    for (Api api : Api.values()) {
      if (exchange.getRequestMethod().equals("POST")
          && (exchange.getRequestURI().getPath().endsWith(api.path)
              || (api == Api.GEMINI && asksGeminiWhole(exchange)))) {
        Map<String, String> headers = new HashMap<>();
        exchange
            .getRequestHeaders()
            .forEach((k, v) -> headers.put(k.toLowerCase(Locale.ROOT), String.join(", ", v)));
        Json json = Json.parse(body);
        if (api == Api.GEMINI) {
          json = json.with("model", exchange.getRequestURI().getPath().replaceAll(".*/|:.*", ""));
        }
        Request request = new Request(api, headers, json);
        try {
          Reply reply = asksForTitle(request) ? Reply.text("Title") : take(request);
          answer(exchange, request, reply.response.to(json));
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          throw new IOException("The scripted model was closed", e);
        }
        return;
      }
    }
    exchange.sendResponseHeaders(404, -1);
    exchange.close();
  }

  /** As Gemini CLI does for a compaction's summary. */
  private static boolean asksGeminiWhole(HttpExchange exchange) {
    return exchange.getRequestURI().getPath().endsWith(":generateContent");
  }

  // It overlaps the turn's first request, so it would take a reply at random.
  private static boolean asksForTitle(Request request) {
    return request.api() == Api.CHAT_COMPLETIONS
        && request.body().list("tools").isEmpty()
        && request.body().list("messages").stream()
            .anyMatch(
                message ->
                    message.string("role").equals("system")
                        && message.string("content").contains("title"));
  }

  private Reply take(Request request) {
    Function<Request, Reply> otherwise;
    synchronized (this) {
      requests.add(request);
      notifyAll();
      if (!queue.isEmpty()) {
        return queue.remove();
      }
      otherwise = fallback;
    }
    try {
      return otherwise.apply(request);
    } catch (RuntimeException | AssertionError e) {
      // With no answer, a CLI would wait or try again for minutes.
      return Reply.error(400, "invalid_request_error", "The scripted model's fallback threw " + e);
    }
  }

  private static void answer(HttpExchange exchange, Request request, Response reply)
      throws IOException, InterruptedException {
    reply.headers().forEach(exchange.getResponseHeaders()::set);
    if (reply.error().isPresent()) {
      fail(exchange, request.api(), reply.error().get());
    } else if (request.api() == Api.ANTHROPIC_MESSAGES && !request.body().isTrue("stream")) {
      MessagesWire wire = new MessagesWire(reply, request.model(), OutputStream.nullOutputStream());
      wire.stream();
      send(exchange, 200, wire.message());
    } else if (asksGeminiWhole(exchange)) {
      GeminiWire wire = new GeminiWire(reply, request.model(), OutputStream.nullOutputStream());
      wire.stream();
      send(exchange, 200, wire.whole());
    } else {
      exchange.getResponseHeaders().set("content-type", "text/event-stream");
      exchange.sendResponseHeaders(200, 0);
      OutputStream out = exchange.getResponseBody();
      ModelWire wire =
          switch (request.api()) {
            case ANTHROPIC_MESSAGES -> new MessagesWire(reply, request.model(), out);
            case OPENAI_RESPONSES -> new ResponsesWire(reply, request.model(), out);
            case CHAT_COMPLETIONS -> new ChatWire(reply, request.model(), out);
            case GEMINI -> new GeminiWire(reply, request.model(), out);
          };
      wire.stream();
    }
    exchange.close();
  }

  private static void fail(HttpExchange exchange, Api api, Response.HttpError error)
      throws IOException {
    // OpenCode's retries take over a minute and have no setting. Version 1 heeds the first header
    // and version 2 the second.
    if (api == Api.CHAT_COMPLETIONS && !exchange.getResponseHeaders().containsKey("retry-after")) {
      exchange.getResponseHeaders().putIfAbsent("Retry-after-ms", List.of("1"));
      exchange.getResponseHeaders().putIfAbsent("X-should-retry", List.of("false"));
    }
    Json detail = object("type", error.type(), "message", error.message());
    send(
        exchange,
        error.status(),
        switch (api) {
          case ANTHROPIC_MESSAGES -> object("type", "error", "error", detail);
          case OPENAI_RESPONSES, CHAT_COMPLETIONS ->
              object("error", detail.with("code", error.type()));
          case GEMINI ->
              object(
                  "error",
                  object(
                      "code", error.status(), "status", error.type(), "message", error.message()));
        });
  }

  private static void send(HttpExchange exchange, int status, Json body) throws IOException {
    byte[] bytes = body.toString().getBytes(UTF_8);
    exchange.getResponseHeaders().set("content-type", "application/json");
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }
}
