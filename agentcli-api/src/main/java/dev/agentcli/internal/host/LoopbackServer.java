package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentcli.Json;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Machine;
import java.io.FilePermission;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An HTTP port on loopback that takes JSON from the one process that has its secret. */
final class LoopbackServer {
  /** Answers a request that was admitted. Its thread is interrupted when the server closes. */
  interface Handler {
    void handle(HttpExchange exchange, Json body) throws IOException, InterruptedException;
  }

  static final int MAX_REQUEST_BYTES = 16 << 20;
  private static final Logger LOG = LoggerFactory.getLogger(LoopbackServer.class);
  private static final int MAX_REQUESTS = 256;
  private static final Duration TIME_TO_SEND = Duration.ofSeconds(30);
  private static final SecureRandom RANDOM = new SecureRandom();

  static {
    // The JDK's server needs FilePermission, which cannot initialise from a directory whose name
    // was damaged for want of a UTF-8 locale. Only a security manager would use what it reads.
    String directory = System.getProperty("user.dir");
    if (directory.indexOf('\uFFFD') >= 0) {
      System.setProperty("user.dir", "/");
      try {
        FilePermission unused = new FilePermission("/", "read");
      } finally {
        System.setProperty("user.dir", directory);
      }
    }
  }

  private final Scheduler scheduler;
  private final HttpServer server;
  private final Machine.Forward forward;
  private final HostServer address;
  private final Handler handler;

  /** Each request's thread, with the timer that ends it if the request never arrives whole. */
  private final Map<Thread, Scheduler.Timer> requests = new ConcurrentHashMap<>();

  private final Semaphore free = new Semaphore(MAX_REQUESTS);
  private volatile boolean closed;

  LoopbackServer(Scheduler scheduler, Machine machine, Handler handler) throws IOException {
    this.scheduler = scheduler;
    this.handler = handler;
    byte[] secret = new byte[32];
    RANDOM.nextBytes(secret);
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
            MAX_REQUESTS);
    try {
      forward = machine.expose(server.getAddress().getPort());
    } catch (IOException | RuntimeException e) {
      server.stop(0);
      throw e;
    }
    // Masking holds back the end of a delta that may begin a secret, and few end in a tilde.
    address = new HostServer(forward.port(), "Bearer ~" + HexFormat.of().formatHex(secret));
    server.createContext("/", this::serve);
    server.setExecutor(this::execute);
    start();
  }

  /** The server's thread is a daemon only if the thread that starts it is one. */
  private void start() throws IOException {
    try {
      CompletableFuture.runAsync(server::start, this::startThread).join();
    } catch (CompletionException | RejectedExecutionException e) {
      close();
      throw new IOException("No thread can be made", e);
    }
  }

  HostServer address() {
    return address;
  }

  void close() {
    closed = true;
    server.stop(0);
    requests.keySet().forEach(Thread::interrupt);
    try {
      forward.close();
    } catch (Throwable e) {
      // The end of a turn waits for this, and the way leads nowhere now.
      LOG.warn("The launcher failed to close a forwarded port", e);
    }
  }

  private void execute(Runnable request) {
    if (!free.tryAcquire()) {
      throw new RejectedExecutionException("Too many requests at once");
    }
    try {
      startThread(() -> run(request));
    } catch (RejectedExecutionException e) {
      free.release();
      throw e;
    }
  }

  private void run(Runnable request) {
    Thread thread = Thread.currentThread();
    Scheduler.Timer timer = scheduler.after(TIME_TO_SEND, thread::interrupt);
    requests.put(thread, timer);
    try {
      if (!closed) {
        request.run();
      }
    } finally {
      timer.cancel();
      requests.remove(thread);
      free.release();
    }
  }

  private void startThread(Runnable task) {
    if (!scheduler.tryStart("host", task)) {
      throw new RejectedExecutionException("No thread can be made");
    }
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      // The JDK's server writes headers and body apart, which a kept connection delays by 40 ms.
      exchange.getResponseHeaders().set("Connection", "close");
      int refusal = refusal(exchange);
      if (refusal != 0) {
        exchange.sendResponseHeaders(refusal, -1);
        return;
      }
      byte[] bytes = exchange.getRequestBody().readNBytes(MAX_REQUEST_BYTES + 1);
      Objects.requireNonNull(requests.get(Thread.currentThread())).cancel();
      if (bytes.length > MAX_REQUEST_BYTES) {
        exchange.sendResponseHeaders(413, -1);
        return;
      }
      Json body = Json.parse(bytes, 0, bytes.length);
      if (body.equals(Json.MISSING)) {
        exchange.sendResponseHeaders(400, -1);
      } else {
        handler.handle(exchange, body);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** The status with which to refuse the request before its body is read, or 0. */
  private int refusal(HttpExchange exchange) {
    Headers headers = exchange.getRequestHeaders();
    List<String> hosts = List.of("127.0.0.1:" + address.port(), "localhost:" + address.port());
    String origin = headers.getFirst("Origin");
    String length = Objects.toString(headers.getFirst("Content-Length"), "0").strip();
    if (!hosts.contains(Objects.toString(headers.getFirst("Host"), ""))
        || (origin != null && hosts.stream().noneMatch(host -> origin.equals("http://" + host)))
        || !MessageDigest.isEqual(
            address.authorization().getBytes(UTF_8),
            Objects.toString(headers.getFirst("Authorization"), "").getBytes(UTF_8))) {
      // Not 401, which sends an MCP client looking for a way to sign in.
      return 403;
    } else if (!exchange.getRequestMethod().equals("POST")) {
      exchange.getResponseHeaders().set("Allow", "POST");
      return 405;
    }
    return length.matches("\\d{1,9}") && Integer.parseInt(length) <= MAX_REQUEST_BYTES ? 0 : 413;
  }
}
