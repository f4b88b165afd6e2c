package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.testkit.internal.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Calls the host's port on loopback, as a CLI or its plugin does. */
public final class HostClient {
  private HostClient() {}

  public static Json request(String method, Json params) {
    return json("{'jsonrpc':'2.0','id':1,'method':$,'params':$}", method, params);
  }

  /** Gives the MCP response, or a missing value if none came. */
  public static CompletableFuture<Json> call(McpServer.Http server, String tool, Json input) {
    return post(
        server.url(),
        server.headers(),
        request("tools/call", Json.object("name", tool, "arguments", input)));
  }

  /** What the model gets of an MCP response. */
  public static Action.Effect effectOf(Json response) {
    Json result = response.get("result");
    if (!result.isObject()) {
      return new Action.Effect(Action.Status.FAILED, "The host gave no result");
    }
    return new Action.Effect(
        result.isTrue("isError") ? Action.Status.FAILED : Action.Status.DONE,
        result.list("content").stream()
            .map(block -> block.string("text"))
            .collect(Collectors.joining()));
  }

  /** Gives the JSON of the response, or a missing value if none came. It never fails. */
  public static CompletableFuture<Json> post(URI url, Map<String, String> headers, Json body) {
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return exchange(url, headers, body);
          } catch (IOException e) {
            return Json.MISSING;
          }
        },
        task -> Threads.start("host-call", task));
  }

  private static Json exchange(URI url, Map<String, String> headers, Json body) throws IOException {
    HttpURLConnection http = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
    headers.forEach(http::setRequestProperty);
    http.setRequestProperty("Content-Type", "application/json");
    http.setRequestProperty("Accept", "application/json, text/event-stream");
    http.setDoOutput(true);
    byte[] bytes = body.toString().getBytes(UTF_8);
    // With a known length, the JDK never sends the request a second time.
    http.setFixedLengthStreamingMode(bytes.length);
    try (OutputStream out = http.getOutputStream()) {
      out.write(bytes);
    }
    try (InputStream in = http.getInputStream()) {
      // A slow response comes as events, of which the last has the JSON.
      return new String(in.readAllBytes(), UTF_8)
          .lines()
          .map(line -> Json.parse(line.replaceFirst("^data:", "")))
          .filter(Json::isObject)
          .reduce(Json.MISSING, (earlier, later) -> later);
    }
  }
}
