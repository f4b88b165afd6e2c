package dev.agentcli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No secret, and no large part of one, shows in what a turn reports. All values are made up. */
class SecretsTest extends TwoWayFixture {
  private static final String KEY = "sk-MARK0123456789MARK0123456789MARK01234";

  @Override
  Agent.Builder agent() {
    return super.agent()
        .maxRecordBytes(2048)
        .environment("ACME_API_KEY", KEY)
        .environment("HTTPS_PROXY", "http://me:MARK-proxy-1@proxy:3128")
        .mcpServer(
            McpServer.stdio("db", "server")
                .withVariable("DATABASE_URL", "postgres://app:MARK-db-01@db/app")
                .withVariable("PEM", "MARK-first-line\r\nMARK-\"second\"-line")
                .withVariable("ROOT", directory.toString())
                .withVariable("MODE", "debug"))
        .mcpServer(
            McpServer.http("web", URI.create("http://localhost/mcp?v=2&apiKey=MARK-query-1"))
                .withHeader("Authorization", "Bearer MARK-header-1"));
  }

  private static String shown(Turn turn) {
    List<Object> all = new ArrayList<>();
    turn.events().forEach(all::add);
    return all + " " + turn.result().toJson();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        KEY,
        "MARK-proxy-1",
        "MARK-db-01",
        "MARK-first-line",
        "MARK-\"second\"-line",
        "MARK-header-1",
        "MARK-query-1"
      })
  void aSecretIsMaskedInEveryEventAndInTheResult(String secret) throws Exception {
    Turn turn = agent().build().start("question");
    Puppet cli = cli();
    cli.stderr.write("bad " + secret + "\n");
    cli.stdout.write("x".repeat(194) + secret + "\n");
    cli.stdout.write("{\"text\":\"" + "x".repeat(497) + secret + "\n");
    cli.prints("tool", "id", "t", "name", secret, "text", "echo " + secret, secret, 1)
        .prints("other", "a", List.of(secret));
    cli.prints("ask", "id", "a", "text", secret).received.take();
    cli.received.take();
    answer(turn, cli, "It is " + secret);

    assertThat(shown(turn)).doesNotContain("MARK").contains("It is <", "echo <", "bad <");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 7, 39})
  void aSecretThatSpansDeltasIsMaskedAndTheyStillAddUp(int size) throws Exception {
    Turn turn = agent().streaming(true).build().start("question");
    Puppet cli = cli();
    String text = "Use sk " + KEY + " or keys";
    for (int from = 0; from < text.length(); from += size) {
      cli.prints("delta", "text", text.substring(from, Math.min(text.length(), from + size)));
    }
    answer(turn, cli, text);

    List<Event> events = new ArrayList<>();
    turn.events().forEach(events::add);
    assertThat(
            events.stream()
                .map(event -> event instanceof Event.TextDelta delta ? delta.text() : "")
                .collect(Collectors.joining()))
        .isEqualTo("Use sk <ACME_API_KEY> or keys")
        .isEqualTo(turn.result().text());
    assertThat(
            events.stream().map(event -> event.raw().string("text")).collect(Collectors.joining()))
        .doesNotContain("MARK", "0123");
  }

  @Test
  void aSecretThatIsCutShortStaysHidden() throws Exception {
    Turn turn = agent().build().start("question");
    cli().prints("delta", "text", "It is " + KEY.substring(0, 38)).exits(1);

    assertThat(turn.result().partialText()).isEqualTo("It is …");
  }

  @Test
  void shortValuesAndTheDirectoryAreLeftAlone() throws Exception {
    String text = "Set debug in " + directory.toRealPath() + "/a";

    assertThat(answer(agent().build().start("question"), cli(), text).text()).isEqualTo(text);
  }

  @Test
  void stockValuesAndVariablesThatOnlySoundSecretAreLeftAlone() throws Exception {
    Agent agent =
        agent()
            .environment("POSTGRES_PASSWORD", "postgres")
            .environment("KEYCLOAK_REALM", "customers")
            .environment("KEYCLOAK_CLIENT_SECRET", "MARK-client-1")
            .environment("GIT_CONFIG_KEY_0", "core.editor")
            .mcpServer(McpServer.stdio("app", "server").withVariable("NODE_ENV", "production"))
            .build();
    String text = "In production, customers use jdbc:postgresql, core.editor and ";

    assertThat(answer(agent.start("question"), cli(), text + "MARK-client-1").text())
        .isEqualTo(text + "<KEYCLOAK_CLIENT_SECRET>");
  }

  @Test
  void aRefusalThatQuotesASecretIsMasked() {
    engine.whenPlanning =
        () -> {
          throw new RequestRefusedException("The CLI said " + KEY);
        };
    Agent agent = agent().build();

    for (Runnable call :
        List.<Runnable>of(agent::check, agent::open, () -> agent.run("question"))) {
      assertThatThrownBy(call::run)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessage("The CLI said <ACME_API_KEY>");
    }
  }
}
