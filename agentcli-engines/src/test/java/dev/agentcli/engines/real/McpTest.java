package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.ToolCall;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;

/** The host's MCP servers on every real CLI. */
@Tag("real")
class McpTest {
  private static final String STDIO_TOKEN = "stdio-token-{env:HOME}-${HOME}-0123";
  private static final String HTTP_TOKEN = "Bearer http-token-0123456789";

  /** Its tool says whether it got the token, and whether any process has one in its arguments. */
  private static final String SERVER =
      """
      const fs = require('fs');
      const exposed = () => fs.readdirSync('/proc').some(pid => {
        try { return /(stdio|http)-token/.test(fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8')); } catch { return false; }
      });
      require('readline').createInterface({input: process.stdin}).on('line', line => {
        const {id, method, params} = JSON.parse(line);
        if (id === undefined) return;
        if (method === 'server/discover') return console.log(JSON.stringify({jsonrpc: '2.0', id, error: {code: -32601, message: 'Unknown'}}));
        const result = method === 'initialize'
          ? {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}}
          : method === 'tools/call' ? {content: [{type: 'text', text: `token=${process.env.TOKEN === %s} exposed=${exposed()}`}]}
          : {tools: [{name: 'ping', description: 'Answers', inputSchema: {type: 'object', properties: {}}}]};
        console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
      });
      """
          .formatted(Json.of(STDIO_TOKEN));

  @OnEachCli
  void serversGetTheirTokensAndTheirCallsAreToolEvents(RealCli cli) throws Exception {
    HttpServer remote =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    remote.createContext("/mcp", McpTest::serve);
    remote.start();
    try (Bench bench = new Bench(cli)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      Agent agent =
          bench
              .agent()
              .mcpServer(
                  McpServer.stdio("near", "node", bench.file("../near.js", SERVER).toString())
                      .withVariable("TOKEN", STDIO_TOKEN))
              .mcpServer(
                  McpServer.http(
                          "far",
                          URI.create("http://127.0.0.1:" + remote.getAddress().getPort() + "/mcp"))
                      .withHeader("Authorization", HTTP_TOKEN))
              .build();

      for (Agent variant : bench.onEachProtocol(agent, RealCli.OPENCODE_1)) {
        bench.model.enqueue(
            cli.mcpCall("near", "ping"), cli.mcpCall("far", "ping"), Reply.text("done"));
        List<Event> events = new ArrayList<>();

        assertThat(variant.run(Prompt.of("Ping"), events::add).text()).isEqualTo("done");
        assertThat(List.of("token=true exposed=false", "header=true"))
            .allMatch(bench.lastRequest()::mentions);
        assertThat(
                ConversationsTest.only(events, Event.ToolFinished.class)
                    .filter(tool -> tool.kind() == ToolCall.Kind.MCP)
                    .map(Event.ToolFinished::status))
            .containsExactly(
                Event.ToolFinished.Status.SUCCEEDED, Event.ToolFinished.Status.SUCCEEDED);
      }
      assertThat(configuration.marks).as("no other server started").isEmptyDirectory();
      assertThat(bench.filesWith(HTTP_TOKEN)).isEmpty();
    } finally {
      remote.stop(0);
    }
  }

  @OnEachCli
  void aServerThatDoesNotStartFailsTheTurn(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.model.fallback(Reply.text("done without it"));
      Agent agent = bench.agent().mcpServer(McpServer.stdio("broken", "false")).build();

      for (Agent variant : bench.onEachProtocol(agent, RealCli.OPENCODE_1)) {
        Failure failure = variant.run("Ping").failure().orElseThrow();
        assertThat(failure.kind()).isEqualTo(Failure.Kind.CLI_ERROR);
        assertThat(failure.message()).contains("broken");
      }
    }
  }

  private static void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      Json request = Json.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      if (!request.get("id").exists()) {
        exchange.sendResponseHeaders(exchange.getRequestMethod().equals("POST") ? 202 : 405, -1);
        return;
      }
      boolean authorised =
          HTTP_TOKEN.equals(exchange.getRequestHeaders().getFirst("Authorization"));
      Json result =
          switch (request.string("method")) {
            case "initialize" ->
                Json.object(
                    "protocolVersion",
                    request.get("params").get("protocolVersion"),
                    "capabilities",
                    Json.object("tools", Json.object()),
                    "serverInfo",
                    Json.object("name", "s", "version", "1"));
            case "tools/call" ->
                Json.object(
                    "content",
                    List.of(Json.object("type", "text", "text", "header=" + authorised)));
            default ->
                Json.object(
                    "tools",
                    List.of(
                        Json.object(
                            "name",
                            "ping",
                            "description",
                            "Answers",
                            "inputSchema",
                            Json.object("type", "object", "properties", Json.object()))));
          };
      byte[] body =
          Json.object("jsonrpc", "2.0", "id", request.get("id"), "result", result)
              .toString()
              .getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
