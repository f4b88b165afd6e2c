package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import dev.agentcli.Json;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A target of .ci/fuzz: the input goes to a host-tool server of its own, with "$HOST", "$KEY" and
 * "$SIZE" filled in. Nothing is handled without the secret, no handler throws, and the connection
 * ends.
 */
public final class HttpFuzzer {
  private static final String HEAD =
      "POST %s HTTP/1.1\r\nHost: $HOST\r\nOrigin: http://$HOST\r\nAuthorization: $KEY\r\nMcp-Session-Id: s\r\n%s\r\n\r\n%s";
  private static final HostRoutes ROUTES =
      new HostRoutes(
          McpFuzzer.SERVICE, (name, body) -> McpFuzzer.call(body), Duration.ofSeconds(9));
  private static final AtomicInteger handled = new AtomicInteger();
  private static final AtomicReference<Throwable> thrown = new AtomicReference<>();
  private static LoopbackServer server;

  private HttpFuzzer() {}

  public static void fuzzerInitialize(String[] arguments) throws IOException {
    server = new LoopbackServer(Scheduler.system(), Machine.local(), HttpFuzzer::handle);
    int count = 0;
    for (String path : new String[] {"/mcp", "/callbacks", "/callback/hook"}) {
      for (String seed : McpFuzzer.SEEDS) {
        String body = seed.replace('\'', '"');
        String request =
            count % 3 == 0
                ? HEAD.formatted(
                    path,
                    "Transfer-Encoding: chunked",
                    "%x\r\n%s\r\n0\r\n\r\n".formatted(body.length(), body))
                : HEAD.formatted(path, "Content-Length: $SIZE", body);
        assertThat(send(request)).startsWith("HTTP/1.1 20");
        Files.writeString(Path.of(arguments[0], "request" + count++), request);
      }
    }
  }

  private static void handle(HttpExchange exchange, Json body)
      throws IOException, InterruptedException {
    handled.incrementAndGet();
    try {
      ROUTES.handle(exchange, body);
    } catch (RuntimeException | Error e) {
      // The JDK's server would only log it.
      thrown.set(e);
      throw e;
    }
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    String request = new String(input, ISO_8859_1);
    int before = handled.get();
    String response = send(request);
    assertThat(thrown.get()).isNull();
    // An error may quote a secret that the caller also put in the body.
    if (request.indexOf("$KEY") == request.lastIndexOf("$KEY")) {
      assertThat(response).doesNotContain(server.address().authorization());
    }
    if (!request.contains("$KEY") || !request.contains("$HOST")) {
      assertThat(handled).hasValue(before);
    }
  }

  private static String send(String request) throws IOException {
    int port = server.address().port();
    String filled =
        request
            .replace("$HOST", "127.0.0.1:" + port)
            .replace("$KEY", server.address().authorization());
    int size = filled.length() - filled.indexOf("\r\n\r\n") - 4;
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      // Otherwise the closed connections would use up the ports.
      socket.setSoLinger(true, 0);
      try {
        socket.getOutputStream().write(filled.replace("$SIZE", "" + size).getBytes(ISO_8859_1));
        socket.shutdownOutput();
        return new String(socket.getInputStream().readAllBytes(), ISO_8859_1);
      } catch (SocketException closedWithInputUnread) {
        return "";
      }
    }
  }
}
