package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.ProcessLauncher;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** OpenCode's choice of protocol, its rules and its refusals. The real tier proves the effects. */
class OpenCodePlanningTest {
  private static final String HANDSHAKE =
      "{'id':1,'result':{}}\n{'id':2,'result':{'sessionId':'ID'}}";

  @TempDir Path root;

  private Replay replay(Wire wire) throws IOException {
    return new Replay(wire, "").under(root);
  }

  private Path file(String path, String text) throws IOException {
    Path file = root.resolve(path);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private Command plan(Wire wire, UnaryOperator<Agent.Builder> options) throws IOException {
    Replay replay = replay(wire);
    options.apply(replay.agent()).build().run("question");
    return replay.turns.get(0);
  }

  private static Json configuration(Command command) {
    String text = command.variables().get("OPENCODE_CONFIG_CONTENT");
    return Json.parse(Command.resolve(text, Path.of("private")));
  }

  private static Json permissions(Command command) {
    Json configuration = configuration(command);
    return configuration.get("agent").get(configuration.string("default_agent")).get("permission");
  }

  private static Agent.Builder with(Agent.Builder agent, String feature) {
    return switch (feature) {
      case "streaming" -> agent.streaming(true);
      case "handler" -> agent.approvals(Approval::allow);
      case "server" -> agent.mcpServer(McpServer.stdio("near", "node"));
      case "write" -> agent.access(Access.WORKSPACE_WRITE);
      case "untrusted" -> agent.untrusted(true);
      case "network" -> agent.network(true);
      default -> throw new IllegalArgumentException(feature);
    };
  }

  @ParameterizedTest
  @CsvSource({
    "network, run, run",
    "streaming, acp, acp",
    "handler, acp, acp",
    "server, run, acp",
    "write, acp, run",
    "untrusted, acp, run"
  })
  void aFeaturePicksTheProtocolAndAcpTakesNoTokenCap(String feature, String first, String second)
      throws IOException {
    for (Wire wire : List.of(Wire.OPENCODE_1, Wire.OPENCODE_2)) {
      String protocol = wire == Wire.OPENCODE_1 ? first : second;
      assertThat(plan(wire, agent -> with(agent, feature)).arguments()).startsWith(protocol);
      Agent capped = with(replay(wire).agent(), feature).maxTokens(1000).build();
      if (protocol.equals("acp")) {
        assertThatThrownBy(capped::check)
            .isInstanceOf(RequestRefusedException.class)
            .hasMessageContaining("too late for a cap");
      } else {
        capped.check();
      }
    }
  }

  @Test
  void aConversationWithATokenCapResumesRunForEachTurn() throws IOException {
    Replay replay = new Replay(Wire.OPENCODE_2, Wire.OPENCODE_2.goodRun()).under(root);
    try (Conversation chat = replay.agent().maxTokens(1000).build().open()) {
      assertThat(chat.run("one").protocol()).isEqualTo("run");
      assertThat(chat.run("two").isCompleted()).isTrue();
    }
    assertThat(replay.turns).hasSize(2).last().asString().contains("--session=ses_1");
  }

  @Test
  void version1sPortIsPrivate() throws IOException {
    Command one = plan(Wire.OPENCODE_1, agent -> agent.streaming(true));
    Command other = plan(Wire.OPENCODE_1, agent -> agent.streaming(true));
    assertThat(one.arguments()).contains("--hostname=127.0.0.1", "--mdns=false");
    assertThat(one.variables().get("OPENCODE_SERVER_PASSWORD"))
        .hasSizeGreaterThan(30)
        .isNotEqualTo(other.variables().get("OPENCODE_SERVER_PASSWORD"));
  }

  @Test
  void aHandlerIsNotAskedAboutWhatTheUserHasDenied() throws IOException {
    file(
        "home/.config/opencode/opencode.json",
        "{\"permission\":{\"edit\":{\"*.lock\":\"deny\"},\"webfetch\":\"deny\"}}");
    Json rules = permissions(plan(Wire.OPENCODE_2, agent -> with(with(agent, "write"), "handler")));
    assertThat(Stream.of("*", ".git", "*.lock").map(rules.get("edit")::string))
        .containsExactly("allow", "ask", "deny");
    assertThat(Stream.of("*", "webfetch", "websearch").map(rules::string))
        .containsExactly("deny", "", "ask");
  }

  @Test
  void aServersSettingsStayTextAndOutOfTheEnvironment() throws IOException {
    McpServer server =
        McpServer.stdio("near", "node", "{file:~/key}").withVariable("TOKEN", " SECRET {env:A}\n");
    Command command = plan(Wire.OPENCODE_1, agent -> agent.mcpServer(server));
    assertThat(command + " " + command.variables()).doesNotContain("SECRET", "~/key");
    assertThat(command.privateFiles()).containsValues("SECRET {env:A}", "{file:~/key}");
    assertThat(configuration(command).get("mcp").get("near").get("environment").string("TOKEN"))
        .matches(" \\{file:private/\\d\\.txt}\n");

    // Merged with the user's, it would get that server's variables and headers.
    file(
        "home/.config/opencode/opencode.json",
        "{\"mcp\":{\"near\":{\"type\":\"local\"}},\"policies\":[{\"action\":\"mcp.use\",\"resource\":\"n*\",\"effect\":\"deny\"}]}");
    assertThat(plan(Wire.OPENCODE_1, agent -> agent.mcpServer(server)).arguments())
        .startsWith("acp");
    assertThatThrownBy(() -> plan(Wire.OPENCODE_2, agent -> agent.mcpServer(server)))
        .hasMessageContaining("denies the MCP server 'near'");
    assertThatThrownBy(
            () -> plan(Wire.OPENCODE_1, agent -> agent.mcpServer(McpServer.stdio("external", "x"))))
        .hasMessageContaining("Rename the MCP server");
  }

  @Test
  void aGrantThatVersion2HasSavedWouldPassTheHandlerBy() throws IOException {
    Replay turns = replay(Wire.OPENCODE_2);
    Replay grants =
        Replay.of(Wire.OPENCODE_2, "{'data':[{'id':'psv_1','action':'edit','resource':'*'}]}");
    ProcessLauncher launcher =
        new ProcessLauncher() {
          @Override
          public Lookup find(
              List<String> names, List<String> places, Map<String, String> variables) {
            return turns.find(names, places, variables);
          }

          @Override
          public RunningProcess launch(Command command) {
            return command.arguments().contains("/api/permission/saved")
                ? grants.launch(Command.builder(command.program()).arguments("print").build())
                : turns.launch(command);
          }
        };
    Agent.Builder agent = turns.agent().launcher(launcher).streaming(true);
    agent.build().check();
    assertThatThrownBy(agent.approvals(Approval::allow).build()::check)
        .hasMessageContainingAll("always allows edit", "/api/permission/saved/psv_1");
  }

  @Test
  void namedCommandsNeedBash() throws IOException {
    Agent agent =
        replay(Wire.OPENCODE_2)
            .agent()
            .environment("PATH", root.toString())
            .access(Access.WORKSPACE_WRITE)
            .allowCommand("mvn", "test")
            .build();
    assertThatThrownBy(agent::check).hasMessageContaining("bash on PATH");
  }

  @Test
  void instructionsAmongUntrustedPackagesMakeThemUnreadable() throws IOException {
    file("work/AGENTS.md", "ROOT-RULE");
    file("work/node_modules/a/AGENTS.md", "rule");
    Command command = plan(Wire.OPENCODE_2, agent -> agent.untrusted(true));
    assertThat(command.privateFiles()).isEmpty();
    assertThat(permissions(command).get("read").string("node_modules/*")).isEqualTo("deny");
    assertThat(permissions(command).get("grep").exists()).isTrue();

    file(".git", "gitdir: elsewhere");
    assertThat(permissions(plan(Wire.OPENCODE_2, agent -> agent.untrusted(true))).fields())
        .doesNotContainKeys("grep", "glob");
  }

  @Test
  void version1sQuestionWaitsForTheFolderOfItsCommand() throws Exception {
    String call = "'toolCallId':'c1','kind':'execute','title':'bash'";
    String update = "{'method':'session/update','params':{'update':{'sessionUpdate':'%s',%s}}}";
    Replay replay =
        Replay.of(
                Wire.OPENCODE_1,
                HANDSHAKE,
                "{'id':0,'method':'session/request_permission','params':{'toolCall':{"
                    + call
                    + ",'rawInput':{'command':'make'}}}}",
                update.formatted("tool_call", call),
                update.formatted(
                    "tool_call_update",
                    call
                        + ",'status':'in_progress','rawInput':{'command':'make','workdir':'/opt'}"))
            .stayingAlive();
    List<ToolCall> asked = new CopyOnWriteArrayList<>();
    replay
        .agent()
        .access(Access.AS_CONFIGURED)
        .approvals(
            approval -> {
              asked.add(approval.call());
              approval.abort();
            })
        .build()
        .run("question");
    assertThat(asked).singleElement().extracting(ToolCall::paths).isEqualTo(List.of("/opt"));
  }

  @Test
  void aToolThatTheUserSwitchedOffStaysOff() throws IOException {
    file(
        "home/.config/opencode/opencode.json",
        "{\"tools\":{\"write\":false,\"webfetch\":false,\"grep\":false},\"permission\":{\"grep\":\"allow\"}}");

    Json rules =
        permissions(
            plan(Wire.OPENCODE_2, agent -> agent.access(Access.WORKSPACE_WRITE).network(true)));

    assertThat(rules.fields()).doesNotContainKey("webfetch").containsKey("websearch");
    assertThat(List.copyOf(rules.get("edit").fields().entrySet()))
        .last()
        .isEqualTo(Map.entry("*", Json.of("deny")));
    assertThat(rules.get("grep").string("*")).isEqualTo("allow");
  }

  @Test
  void version2IsAskedAgainForASessionWhileItsPluginsLoad() {
    Replay replay =
        Replay.of(
            Wire.OPENCODE_2,
            "{'id':1,'result':{}}",
            "{'id':2,'error':{'code':-32603,'message':'Internal error: Internal service failure'}}",
            "{'id':3,'result':{'sessionId':'ID'}}",
            "{'method':'session/update','params':{'update':{'sessionUpdate':'agent_message_chunk','content':{'text':'Ready'}}}}",
            "{'id':4,'result':{'stopReason':'end_turn'}}");

    assertThat(
            replay
                .agent()
                .access(Access.AS_CONFIGURED)
                .streaming(true)
                .build()
                .run("question")
                .text())
        .isEqualTo("Ready");
  }

  @Test
  void aCostCapThatHadNoCostToGoByIsPointedOut() {
    Replay replay =
        Replay.of(
            Wire.OPENCODE_1,
            HANDSHAKE,
            "{'method':'session/update','params':{'update':{'sessionUpdate':'agent_message_chunk','content':{'text':'Done'}}}}",
            "{'id':3,'result':{'stopReason':'end_turn'}}");

    TurnResult result =
        replay
            .agent()
            .access(Access.AS_CONFIGURED)
            .streaming(true)
            .maxCost(BigDecimal.ONE)
            .build()
            .run("question");

    assertThat(result.warnings()).anyMatch(warning -> warning.contains("cost cap"));
  }

  @Test
  void filesThatTheUserWantsToBeAskedAboutAreNotOpened() throws IOException {
    file(
        "home/.config/opencode/opencode.json",
        "{\"permission\":{\"read\":{\"*\":\"ask\",\"keys/*\":\"ask\"}}}");

    Json read = permissions(plan(Wire.OPENCODE_2, agent -> agent)).get("read");

    assertThat(List.of(read.string("*"), read.string("keys/*"))).containsExactly("allow", "deny");
  }
}
