package dev.agentcli.internal.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls an HTTP port that a CLI has opened on loopback. */
final class LoopbackClient {
  private static final Logger LOG = LoggerFactory.getLogger(LoopbackClient.class);
  private static final int TIMEOUT_MILLIS = 30_000;
  private static final int MAX_BODY = 64 << 20;

  private LoopbackClient() {}

  static Optional<Probes.Response> call(
      String method, int port, String path, Map<String, String> headers, String body) {
    if (!path.startsWith("/")) {
      throw new IllegalArgumentException("A path starts with a slash, not " + path);
    }
    try {
      HttpURLConnection connection =
          (HttpURLConnection)
              URI.create("http://127.0.0.1:" + port + path).toURL().openConnection(Proxy.NO_PROXY);
      try {
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        connection.setInstanceFollowRedirects(false);
        connection.setRequestMethod(method);
        headers.forEach(connection::setRequestProperty);
        if (!body.isEmpty()) {
          connection.setDoOutput(true);
          connection.getOutputStream().write(body.getBytes(UTF_8));
        }
        int status = connection.getResponseCode();
        try (InputStream in =
            status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
          byte[] bytes = in == null ? new byte[0] : in.readNBytes(MAX_BODY + 1);
          return bytes.length > MAX_BODY
              ? Optional.empty()
              : Optional.of(new Probes.Response(status, new String(bytes, UTF_8)));
        }
      } finally {
        connection.disconnect();
      }
    } catch (IOException e) {
      LOG.debug("Port {} did not answer: {}", port, e.toString());
      return Optional.empty();
    }
  }
}
