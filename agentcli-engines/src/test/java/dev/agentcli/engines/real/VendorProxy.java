package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.agentcli.Json;
import dev.agentcli.testkit.ScriptedModel;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * A proxy on loopback that answers {@code CONNECT} itself, and so plays every HTTPS host. It
 * reaches nothing but the scripted model, which gets the model calls. A request with no route gets
 * 404, and a WebSocket upgrade 426.
 */
final class VendorProxy implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final Set<String> OF_ONE_HOP =
      Set.of("host", "connection", "content-length", "transfer-encoding", "expect", "upgrade");
  private static final String MODEL_CALL =
      ".*(/messages|/responses|/chat/completions|:streamGenerateContent)";

  /** The headers are by lower-case name. */
  record Request(
      String method, String host, String path, Map<String, String> headers, String body) {
    boolean isUpgrade() {
      return headers.containsKey("upgrade");
    }

    boolean isModelCall() {
      return method.equals("POST") && path.matches(MODEL_CALL);
    }

    @Override
    public String toString() {
      return method + " " + host + path;
    }
  }

  record Answer(int status, Json body) {}

  private record Route(Predicate<Request> matches, Function<Request, Answer> answer) {}

  private final ScriptedModel model;
  private final ThrowawayAuthority authority;
  private final ServerSocket listener = new ServerSocket(0, 64, LOOPBACK);
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final Map<String, HttpsServer> hosts = new HashMap<>();
  private final Deque<Route> routes = new ConcurrentLinkedDeque<>();
  private final List<Request> requests = new CopyOnWriteArrayList<>();

  /** The folder is for the certificates, and the caller's to delete. */
  VendorProxy(ScriptedModel model, Path folder) throws IOException, InterruptedException {
    this.model = model;
    authority = new ThrowawayAuthority(folder);
    threads.execute(this::accept);
  }

  /** The variables that have a CLI use this proxy, and trust it. */
  Map<String, String> environment() {
    String certificate = authority.certificate().toString();
    return Map.of(
        "HTTPS_PROXY", "http://127.0.0.1:" + listener.getLocalPort(),
        "NODE_EXTRA_CA_CERTS", certificate,
        "SSL_CERT_FILE", certificate);
  }

  /** Answers the requests whose path ends so, on any host, with 200 and this body. */
  VendorProxy on(String pathEnd, Json body) {
    return on(pathEnd, 200, body);
  }

  VendorProxy on(String pathEnd, int status, Json body) {
    return on(request -> request.path().endsWith(pathEnd), request -> new Answer(status, body));
  }

  /** The latest route that matches wins, and any route wins over the model. */
  VendorProxy on(Predicate<Request> matches, Function<Request, Answer> answer) {
    routes.addFirst(new Route(matches, answer));
    return this;
  }

  /** Every request so far, the model's included. */
  List<Request> requests() {
    return List.copyOf(requests);
  }

  List<Request> modelCalls() {
    return requests.stream().filter(Request::isModelCall).toList();
  }

  @Override
  public synchronized void close() throws IOException {
    listener.close();
    threads.shutdownNow();
    hosts.values().forEach(server -> server.stop(0));
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        threads.execute(() -> tunnel(socket));
      }
    } catch (IOException e) {
      // The proxy was closed.
    }
  }

  private void tunnel(Socket cli) {
    try (cli) {
      // A client sends nothing more until it has the answer, so the reader takes no byte of TLS.
      BufferedReader head = new BufferedReader(new InputStreamReader(cli.getInputStream(), UTF_8));
      List<String> lines = head.lines().takeWhile(line -> !line.isEmpty()).toList();
      if (lines.isEmpty() || !lines.get(0).startsWith("CONNECT ")) {
        cli.getOutputStream().write("HTTP/1.1 405 Only CONNECT\r\n\r\n".getBytes(UTF_8));
        return;
      }
      try (Socket vendor = new Socket(LOOPBACK, portOf(lines.get(0).split("[ :]", -1)[1]))) {
        cli.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
        threads.execute(() -> copy(cli, vendor));
        copy(vendor, cli);
      }
    } catch (IOException | UncheckedIOException | InterruptedException e) {
      // The CLI has hung up, or the proxy was closed.
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void copy(Socket from, Socket to) {
    try (to) {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException e) {
      // One side has hung up.
    }
  }

  private synchronized int portOf(String host)
      throws IOException, InterruptedException, GeneralSecurityException {
    if (listener.isClosed()) {
      throw new IOException("The proxy was closed");
    } else if (!hosts.containsKey(host)) {
      HttpsConfigurator tls = new HttpsConfigurator(authority.issue(host));
      HttpsServer server = HttpsServer.create(new InetSocketAddress(LOOPBACK, 0), 0);
      server.setHttpsConfigurator(tls);
      server.setExecutor(threads);
      server.createContext("/", exchange -> serve(host, exchange));
      server.start();
      hosts.put(host, server);
    }
    return hosts.get(host).getAddress().getPort();
  }

  private void serve(String host, HttpExchange exchange) throws IOException {
    Map<String, String> headers = new HashMap<>();
    exchange
        .getRequestHeaders()
        .forEach((k, v) -> headers.put(k.toLowerCase(Locale.ROOT), String.join(", ", v)));
    String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
    Request request =
        new Request(
            exchange.getRequestMethod(), host, exchange.getRequestURI().getPath(), headers, body);
    requests.add(request);
    Route route = routes.stream().filter(r -> r.matches().test(request)).findFirst().orElse(null);
    if (route == null && request.isModelCall()) {
      askModel(request, exchange);
    } else {
      Answer answer =
          route != null
              ? route.answer().apply(request)
              : new Answer(request.isUpgrade() ? 426 : 404, Json.object());
      byte[] bytes = answer.body().toString().getBytes(UTF_8);
      exchange.getResponseHeaders().set("content-type", "application/json");
      exchange.sendResponseHeaders(answer.status(), request.method().equals("HEAD") ? -1 : 0);
      exchange.getResponseBody().write(bytes);
    }
    exchange.close();
  }

  private void askModel(Request request, HttpExchange exchange) throws IOException {
    // Gemini's login goes to Code Assist, which wraps each request and each piece of the response.
    boolean wrapped = request.path().startsWith("/v1internal:");
    Json outer = Json.parse(request.body());
    String path =
        wrapped ? "/models/" + outer.string("model") + ":streamGenerateContent" : request.path();
    HttpRequest.Builder call =
        HttpRequest.newBuilder(model.uri().resolve(path))
            .POST(
                HttpRequest.BodyPublishers.ofString(
                    wrapped ? outer.get("request").toString() : request.body()));
    request.headers().entrySet().stream()
        .filter(header -> !OF_ONE_HOP.contains(header.getKey()))
        .forEach(header -> call.header(header.getKey(), header.getValue()));
    HttpResponse<InputStream> response;
    try {
      response = client.send(call.build(), HttpResponse.BodyHandlers.ofInputStream());
    } catch (InterruptedException e) {
      throw new IOException("The proxy was closed", e);
    }
    response.headers().map().entrySet().stream()
        .filter(header -> !OF_ONE_HOP.contains(header.getKey()))
        .forEach(header -> exchange.getResponseHeaders().put(header.getKey(), header.getValue()));
    exchange.sendResponseHeaders(response.statusCode(), 0);
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(response.body(), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        String sent = wrapped ? line.replaceFirst("^data: (.*)", "data: {\"response\":$1}") : line;
        exchange.getResponseBody().write((sent + "\n").getBytes(UTF_8));
        exchange.getResponseBody().flush();
      }
    }
  }
}
