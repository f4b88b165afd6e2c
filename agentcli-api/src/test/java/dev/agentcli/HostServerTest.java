package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.spi.HostServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import org.junit.jupiter.api.Test;

/** The loopback server's life in the loop. */
class HostServerTest extends HostFixture {
  private static String post(HostServer server, URI url, Json body) throws IOException {
    HttpURLConnection http = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
    http.setRequestProperty("Authorization", server.authorization());
    http.setDoOutput(true);
    http.getOutputStream().write(body.toString().getBytes(UTF_8));
    try (InputStream in = http.getInputStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static String callTool(HostServer server) throws IOException {
    Json call =
        Json.object("id", 1, "method", "tools/call", "params", Json.object("name", "prompt"));
    return post(server, server.toolServer().url(), call);
  }

  private static void assertClosed(HostServer server) {
    assertThatThrownBy(() -> callTool(server)).isInstanceOf(ConnectException.class);
  }

  @Test
  void eachProcessHasItsOwnAndAToolRunsOnlyInATurn() throws Exception {
    HostTool tool =
        HostTool.of(
            "prompt",
            "Tells",
            Json.object("type", "object"),
            (in, turn) -> "in " + turn.prompt().text());
    try (Conversation chat = agent().tool(tool).build().open()) {
      Puppet cli = cli();
      for (String prompt : new String[] {"first", "second"}) {
        Turn turn = chat.start(prompt);
        cli.received.take();
        assertThat(callTool(servers.get(0))).contains("in " + prompt);
        answer(turn, cli, "done");
        assertThat(callTool(servers.get(0))).contains("isError");
      }

      Turn turn = chat.start("afresh");
      Puppet next = started();
      assertThat(servers).hasSize(2).map(HostServer::authorization).doesNotHaveDuplicates();
      assertClosed(servers.get(0));
      assertThat(callTool(servers.get(1))).contains("in afresh");
      String secret = servers.get(1).authorization().substring("Bearer ".length());
      assertThat(answer(turn, next, "It is " + secret).text())
          .startsWith("It is ")
          .doesNotContain(secret);
    }
    assertClosed(servers.get(1));
  }

  @Test
  void aPostReachesTheProtocolWhichRepliesLater() throws Exception {
    Turn turn =
        agent()
            .beforeTool(call -> ToolDecision.deny("No " + call.name()))
            .build()
            .start("question");
    Puppet cli = started();
    HostServer server = servers.get(0);

    assertThat(post(server, server.callbackUrl("hook"), Json.object("name", "rm")))
        .isEqualTo("{\"reason\":\"No rm\"}");
    answer(turn, cli, "done");
    assertClosed(server);
  }

  @Test
  void aCheckOpensNoPortAndARefusalLeavesNone() {
    agent().build().check();
    assertThatThrownBy(() -> agent().build().start("refuse"))
        .isInstanceOf(RequestRefusedException.class);

    assertThat(servers.get(0).port()).isZero();
    assertThat(servers.get(1).port()).isPositive();
    assertClosed(servers.get(1));
  }
}
