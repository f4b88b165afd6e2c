package dev.agentcli.engines;

import static dev.agentcli.engines.AcpPeer.chunk;
import static dev.agentcli.engines.AcpPeer.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a plugin gets from {@link AcpEngine}, on authored dialogues. */
class AcpDeclarationsTest {
  private static final String PROMPT = "session/prompt";
  private static final String END = "=> {'stopReason':'end_turn'}";
  private static final Json META = Json.object("acme", Json.object("writes", false));

  /** As a plugin is written for the service loader. */
  static final class Acme extends AcpEngine {
    Acme() {
      super(
          of("acme", "acme", "--acp")
              .versionBy("--version")
              .keepingByMeta(Access.READ_ONLY, META)
              .keepingByArguments(Access.READ_ONLY, "--safe")
              .supporting(Capability.RESUME, Capability.MCP_SERVERS));
    }
  }

  @TempDir Path directory;
  private final AcpPeer peer = new AcpPeer().on(PROMPT, chunk("m1", "Text"), END);

  private Agent.Builder agent() {
    return peer.agent(new Acme(), directory);
  }

  @Test
  void theVersionIsAskedForOnlyIfDeclared() {
    assertThat(agent().build().status().version()).isEqualTo(peer.version);
    assertThat(peer.agent(AcpEngine.of("acme", "acme"), directory).build().status().version())
        .isEmpty();
  }

  @Test
  void aLevelsMetaGoesWithEachOpeningAtThatLevel() {
    peer.on("session/load", "=> {}");
    Session session = agent().build().run("Go").session().orElseThrow();
    Agent confined = agent().access(Access.READ_ONLY).build();
    confined.run("Go");
    confined.run(Prompt.of("Go").resuming(session));

    assertThat(peer.received)
        .filteredOn(message -> message.string("method").matches("session/(new|load)"))
        .map(message -> message.get("params").get("_meta"))
        .containsExactly(Json.MISSING, META, META);
    assertThatThrownBy(() -> new Acme().keepingByMeta(Access.FULL, Json.of("text")))
        .hasMessageContaining("no JSON object");
  }

  @Test
  void countsOnChunksAddUpUnlessTheTurnHasItsOwn() {
    String counted =
        update(
            "agent_message_chunk",
            "'content':{'text':'%s'},'_meta':{'usage':{'inputTokens':5,'outputTokens':2}}");
    peer.on(PROMPT, counted.formatted("Text"), counted.formatted(""), END);
    TurnResult summed = agent().build().run("Go");
    assertThat(summed.text()).isEqualTo("Text");
    assertThat(summed.usage().inputTokens()).hasValue(10);

    peer.on(
        PROMPT,
        counted.formatted("Text"),
        "=> {'stopReason':'end_turn','usage':{'inputTokens':7}}");
    assertThat(agent().build().run("Go").usage().inputTokens()).hasValue(7);
  }

  @Test
  void theCodeForAQuotaMeansNoQuotaWhenASessionIsOpened() {
    peer.on("session/new", "=! {'code':-32003,'message':'Not trusted'}");

    assertThat(Replay.ending(agent().build().run("Go"))).isEqualTo("CLI_ERROR");
  }

  @Test
  void anAgentThatWantsASignInHasItsMethodsNamedAndNoneSelected() {
    peer.on("initialize", "=> {'protocolVersion':1,'authMethods':[{'id':'saved'},{'id':'web'}]}")
        .on("session/new", "=! {'code':-32000,'message':'Who are you?'}");

    assertThat(agent().build().run("Go").failure().orElseThrow().message())
        .contains("Who are you?", "authenticatingBy", "saved, web");
    assertThat(peer.received("authenticate")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'name':'mcp__docs__find'                                 | yes
          'title':'Tool: docs/find'                                | yes
          'title':'find (docs MCP Server)'                         | yes
          'title':'Finding','_meta':{'toolName':'mcp__docs__find'} | yes
          'title':'mcp__docs__find','_meta':{'toolName':'agent'}   | no
          'title':'docs/find','kind':'execute'                     | no
          'name':'mcp__docs__admin__drop'                          | no
          'name':'mcp__docs_admin__drop'                           | no
          'title':'docs-admin-drop'                                | no
          """)
  void onlyTheCallsOfAGivenServerNeedNoApproval(String call, String answer) {
    peer.on(
            PROMPT,
            "{'id':3,'method':'session/request_permission','params':{'toolCall':{'toolCallId':'t1',"
                + call
                + "},'options':[{'optionId':'yes','kind':'allow_once'},{'optionId':'no','kind':'reject_once'}]}}")
        .on("", chunk("m1", "Text"), END);

    agent().mcpServer(McpServer.stdio("docs", "docs-server")).build().run("Go");

    assertThat(peer.received("session/new").get(0).get("params").list("mcpServers"))
        .map(server -> server.string("command"))
        .containsExactly("docs-server");
    assertThat(peer.received("").get(0).get("result").get("outcome").string("optionId"))
        .isEqualTo(answer);
  }
}
