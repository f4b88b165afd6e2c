package dev.agentcli.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentcli.Json;
import dev.agentcli.spi.HostServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** The least MCP server that lists the SDK's tools. It runs none. */
final class BareTools implements AutoCloseable {
  private final Json tools;
  private final HttpServer server;

  BareTools(int port, Json tools) throws IOException {
    this.tools = tools;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/", this::handle);
    server.start();
  }

  Json answer(Json request) {
    Json result =
        switch (request.string("method")) {
          case "initialize" ->
              Json.object(
                  "protocolVersion", request.get("params").get("protocolVersion"),
                  "capabilities", Json.object("tools", Json.object()),
                  "serverInfo", Json.object("name", HostServer.NAME, "version", "1"));
          case "tools/list" -> tools;
          case "ping", "notifications/initialized" -> Json.object();
          default -> Json.MISSING;
        };
    Json response =
        Json.object("jsonrpc", "2.0", "id", request.get("id").exists() ? request.get("id") : 0);
    return result.exists()
        ? response.with("result", result)
        : response.with("error", Json.object("code", -32601, "message", "No such method"));
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Json request = Json.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      if (!request.get("id").exists()) {
        exchange.sendResponseHeaders(request.exists() ? 202 : 405, -1);
        return;
      }
      byte[] body = answer(request).toString().getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
