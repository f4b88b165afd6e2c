package dev.agentcli.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Machine;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class LoopbackServerTest {
  record Lookup(String id) {}

  private record Call(String name, Json input, CompletableFuture<Json> reply) {}

  private final BlockingQueue<Call> calls = new LinkedBlockingQueue<>();
  private final CountDownLatch progress = new CountDownLatch(2);
  private final LoopbackServer server =
      new LoopbackServer(
          Scheduler.system(),
          Machine.local(),
          new HostRoutes(
              new McpService(
                  List.of(
                      HostTools.listed(HostTool.of("find", "Finds it", Lookup.class, Lookup::id))),
                  (name, input, meta) -> called(name, input)),
              this::called,
              Duration.ofMillis(50)));
  private final HostServer address = server.address();

  LoopbackServerTest() throws IOException {}

  @AfterEach
  void close() {
    server.close();
  }

  /** A call named "slow" waits for the test. */
  private CompletableFuture<Json> called(String name, Json input) {
    Call call = new Call(name, input, new CompletableFuture<>());
    calls.add(call);
    if (!name.equals("slow")) {
      call.reply.complete(ToolResults.text(name + " " + input));
    }
    return call.reply;
  }

  private McpSyncClient official(McpServer.Http target) {
    return McpClient.sync(
            HttpClientStreamableHttpTransport.builder("http://127.0.0.1:" + address.port())
                .endpoint(target.url().getPath())
                .addHttpRequestCustomizer(
                    (request, method, uri, body, context) ->
                        target.headers().forEach(request::header))
                .build())
        .requestTimeout(Duration.ofSeconds(50))
        .progressConsumer(notice -> progress.countDown())
        .build();
  }

  private static String text(McpSchema.CallToolResult result) {
    return ((McpSchema.TextContent) result.content().get(0)).text();
  }

  @Test
  void theOfficialClientListsAndCallsAndHearsOfASlowCall() throws Exception {
    try (McpSyncClient client = official(address.toolServer())) {
      assertThat(client.initialize().serverInfo().name()).isEqualTo("agentcli");
      client.ping();
      McpSchema.Tool tool = client.listTools().tools().get(0);
      assertThat(List.of(tool.name(), tool.description())).containsExactly("find", "Finds it");
      assertThat(tool.inputSchema().toString()).contains("id");

      var slow =
          CompletableFuture.supplyAsync(
              () ->
                  client.callTool(
                      new McpSchema.CallToolRequest(
                          "slow", Map.of(), Map.of("progressToken", "t"))));
      Call waiting = calls.take();
      assertThat(
              text(
                  client.callTool(
                      new McpSchema.CallToolRequest("find", Map.of("id", "größe"), Map.of()))))
          .isEqualTo("find {\"id\":\"größe\"}");
      progress.await();
      waiting.reply.complete(ToolResults.error("two\nlines"));

      assertThat(slow.get().isError()).isTrue();
      assertThat(text(slow.get())).isEqualTo("two\nlines");
    }
  }

  @Test
  void theCallbackServerListsNothingAndGivesTheReplyAsText() {
    try (McpSyncClient client = official(address.callbackServer())) {
      client.initialize();
      assertThat(client.listTools().tools()).isEmpty();
      assertThat(
              Json.parse(
                  text(client.callTool(new McpSchema.CallToolRequest("hook", Map.of(), Map.of())))))
          .isEqualTo(ToolResults.text("hook {}"));
    }
  }

  private String request(String path, String body) {
    return "POST %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: %s\r\nAccept: */*\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(path, address.port(), address.authorization(), body.length(), body);
  }

  private Socket send(String request) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), address.port());
    socket.getOutputStream().write(request.getBytes(UTF_8));
    return socket;
  }

  private static String status(Socket sent) throws IOException {
    try (sent) {
      return new String(sent.getInputStream().readNBytes(12), UTF_8).substring(9);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "Accept|Other|200",
        "Bearer ~\\w|Bearer ~x|403",
        "Authorization|Other|403",
        "Host: 127.0.0.1|Host: rebound.example|403",
        "Host: 127.0.0.1:\\d+|Host: 127.0.0.1:1|403",
        "Accept: .*|Origin: https://page.example|403",
        "Accept: .*|Origin: http://localhost:1|403",
        "Accept: .*|Origin: null|403",
        "POST|GET|405",
        "/callback/hook|/other|404",
        "Length: 2|Length: 16777217|413",
        "\\{}|{]|400"
      })
  void onlyAWellFormedRequestOfTheProcessGetsThrough(String part, String changed, String status)
      throws IOException {
    assertThat(status(send(request("/callback/hook", "{}").replaceFirst(part, changed))))
        .isEqualTo(status);
    assertThat(calls).hasSize(status.equals("200") ? 1 : 0);
  }

  @Test
  void aBodyOfNoDeclaredLengthIsBoundedToo() throws IOException {
    int size = LoopbackServer.MAX_REQUEST_BYTES + 2;
    String head =
        request("/callback/hook", "").replace("Content-Length: 0", "Transfer-Encoding: chunked");

    assertThat(
            status(
                send(
                    head
                        + Integer.toHexString(size)
                        + "\r\n{}"
                        + " ".repeat(size - 2)
                        + "\r\n0\r\n\r\n")))
        .isEqualTo("413");
    assertThat(calls).isEmpty();
  }

  @Test
  void aCallIsWithdrawnByItsOwnSessionOrWhenItsClientGoes() throws Exception {
    String call = "{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"slow\"}}";
    String cancel =
        request("/mcp", "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}");
    try (Socket first = send(request("/mcp", call))) {
      Call cancelled = calls.take();
      assertThat(first.getInputStream().read()).isEqualTo('H');
      assertThat(status(send(cancel.replace("Accept", "Mcp-Session-Id")))).isEqualTo("202");
      assertThat(cancelled.reply).isNotDone();
      assertThat(status(send(cancel))).isEqualTo("202");
      assertThatThrownBy(cancelled.reply::get).isInstanceOf(CancellationException.class);
    }

    Socket second = send(request("/callback/slow", "{}"));
    Call abandoned = calls.take();
    second.close();
    assertThatThrownBy(abandoned.reply::get).isInstanceOf(CancellationException.class);
  }

  @Test
  void closingEndsTheWaitingRequestsAndFreesThePort() throws Exception {
    try (Socket unused = send(request("/callback/slow", "{}"))) {
      Call waiting = calls.take();
      server.close();

      assertThatThrownBy(waiting.reply::get).isInstanceOf(CancellationException.class);
      assertThatThrownBy(() -> send("")).isInstanceOf(ConnectException.class);
    }
  }
}
