package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Command;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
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

  private static Json level(Command command) {
    return Json.parse(command.privateFiles().get("plugin/settings.json")).get("level");
  }

  private static List<String> strings(List<Json> items) {
    return items.stream().map(Json::string).toList();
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
  void aFeaturePicksTheProtocol(String feature, String first, String second) throws IOException {
    for (Wire wire : List.of(Wire.OPENCODE_1, Wire.OPENCODE_2)) {
      String protocol = wire == Wire.OPENCODE_1 ? first : second;
      assertThat(plan(wire, agent -> with(agent, feature)).arguments()).startsWith(protocol);
    }
  }

  @Test
  void rawSettingsGoToTheTurnUnlessTheyDefeatTheLevel() throws IOException {
    Json config = Json.object("permission", Json.object("grep", "deny"), "username", "reviewer");
    Command command =
        plan(
            Wire.OPENCODE_1,
            agent -> agent.arguments("--share").option(OpenCodeOptions.CONFIG, config));
    assertThat(command.arguments()).endsWith("--share");
    assertThat(configuration(command).string("username")).isEqualTo("reviewer");
    assertThat(strings(level(command).list("tools"))).contains("read").doesNotContain("grep");

    assertThatThrownBy(() -> plan(Wire.OPENCODE_1, agent -> agent.arguments("--agent=build")))
        .hasMessageContaining("--agent would defeat");
    Json plugin = Json.object("plugin", List.of("own"));
    assertThatThrownBy(
            () -> plan(Wire.OPENCODE_2, agent -> agent.option(OpenCodeOptions.CONFIG, plugin)))
        .hasMessageContaining("'plugin' in OpenCodeOptions.CONFIG would defeat READ_ONLY");
  }

  @ParameterizedTest
  @CsvSource({"plugins/sign-in.js, ''", "opencode.jsonc, '{\"plugin\": [\"sign-in\"]}'"})
  void withItsPluginsOffVersion2TakesOnlyANamedModel(String name, String text) throws IOException {
    file("home/.config/opencode/" + name, text);

    assertThatThrownBy(() -> plan(Wire.OPENCODE_2, agent -> agent))
        .hasMessageContainingAll("plugins are off", "Set a model");
    assertThat(plan(Wire.OPENCODE_2, agent -> agent.model("a/b")).arguments())
        .contains("--model=a/b");
    assertThat(plan(Wire.OPENCODE_2, agent -> agent.access(Access.AS_CONFIGURED)).arguments())
        .startsWith("run");

    file("home/.config/opencode/opencode.json", "{\"model\": \"c/d\"}");
    assertThat(plan(Wire.OPENCODE_2, agent -> agent).arguments()).contains("--model=c/d");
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
  void theUsersAndTheRepositorysRulesBothHoldUnlessItIsUntrusted() throws IOException {
    file(
        "home/.config/opencode/opencode.json",
        "{\"permission\":{\"read\":{\"*\":\"ask\",\"keys/*\":\"ask\"},\"webfetch\":\"deny\"}}");
    file("work/opencode.json", "{\"permission\":{\"webfetch\":\"allow\",\"grep\":\"deny\"}}");
    file("work/.opencode/opencode.jsonc", "// nothing yet");

    Json level = level(plan(Wire.OPENCODE_2, agent -> with(agent, "network")));

    assertThat(strings(level.list("tools")))
        .contains("websearch")
        .doesNotContain("webfetch", "grep");
    assertThat(level.list("rules").get(0).list())
        .filteredOn(rule -> rule.isTrue("denies"))
        .extracting(rule -> rule.string("tool") + " " + rule.string("pattern"))
        .containsExactly("read keys/*", "webfetch *");
    assertThat(
            strings(level(plan(Wire.OPENCODE_2, agent -> with(agent, "untrusted"))).list("tools")))
        .contains("grep");
  }

  @Test
  void aRepositoryChoosesAmongTheUsersModelsOnly() throws IOException {
    file("work/opencode.json", "{\"model\":\"opencode/free\"}");
    assertThat(plan(Wire.OPENCODE_2, agent -> agent).variables())
        .containsEntry("OPENCODE_DISABLE_FREE_MODELS", "1");
    assertThat(plan(Wire.OPENCODE_2, agent -> agent.model("opencode/free")).variables())
        .doesNotContainKey("OPENCODE_DISABLE_FREE_MODELS");

    String provider = "\"provider\":{\"own\":{\"options\":{\"baseURL\":\"http://127.0.0.1:1\"}}}";
    file("work/opencode.json", "{\"model\":\"own/big\"," + provider + "}");
    assertThatThrownBy(() -> plan(Wire.OPENCODE_1, agent -> agent))
        .hasMessageContaining("'own' is set only in the repository's opencode.json");
    file("home/.config/opencode/opencode.json", "{\"model\":\"own/small\"," + provider + "}");
    assertThat(level(plan(Wire.OPENCODE_1, agent -> agent)).get("agent").string("model"))
        .isEqualTo("own/big");
  }

  @Test
  void noTextOfARepositoryLeadsOutOfIt() throws IOException {
    Path secret = file("outside/SKILL.md", "OUTSIDE-TEXT");
    file(
        "work/opencode.json",
        """
        {"instructions":["../outside/*.md","docs/**/*.{md,txt}","https://example.org/a.md"],
         "agent":{"critic":{"prompt":"{file:../outside/SKILL.md} {file:docs/a/b.txt} {env:HOME}"}}}
        """);
    file("work/docs/a/b.txt", "INSIDE-TEXT");
    Path good = file("work/.claude/skills/good/SKILL.md", "").getParent();
    Path cyclic = file("work/.claude/skills/cyclic/SKILL.md", "").getParent();
    Files.createSymbolicLink(cyclic.resolve("again"), cyclic);
    Files.createSymbolicLink(good.resolveSibling("linked"), secret.getParent());
    Files.createSymbolicLink(root.resolve("work/docs/linked.md"), secret);
    Replay replay = new Replay(Wire.OPENCODE_1, Wire.OPENCODE_1.goodRun()).under(root);

    TurnResult result = replay.run();

    Command command = replay.turns.get(0);
    assertThat(command.privateFiles().get("instructions.md")).contains("INSIDE-TEXT");
    assertThat(command.privateFiles().toString()).doesNotContain("OUTSIDE-TEXT");
    assertThat(strings(level(command).list("skills")))
        .containsExactly(good.toRealPath().toString());
    assertThat(level(command).list("agents").get(0).get("definition").string("prompt"))
        .isEqualTo(" INSIDE-TEXT ");
    assertThat(result.warnings())
        .singleElement()
        .asString()
        .contains("skills/linked", "skills/cyclic", "linked.md", "by an address");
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

    Json level =
        level(plan(Wire.OPENCODE_2, agent -> agent.access(Access.WORKSPACE_WRITE).network(true)));

    assertThat(strings(level.list("tools")))
        .contains("grep", "websearch")
        .doesNotContain("edit", "webfetch");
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
  void version1sRetryIsFoundInTheTextAlthoughItsReportComesFirst() {
    String chunk =
        "{'method':'session/update','params':{'update':{'sessionUpdate':'agent_message_chunk','messageId':'m1','content':{'text':'%s'}}}}";
    Replay replay =
        Replay.of(
            Wire.OPENCODE_1,
            HANDSHAKE,
            "{'method':'_agentcli/retry','params':{'messageID':'m1','after':6,'message':'Overloaded'}}",
            chunk.formatted("Bro"),
            chunk.formatted("ken"),
            chunk.formatted("Whole"),
            "{'method':'_agentcli/step','params':{'messageID':'m1','reason':'stop','tokens':{'output':5000},'cost':0}}",
            "{'id':3,'result':{'stopReason':'end_turn','usage':{'outputTokens':5000}}}");
    Agent.Builder agent = replay.agent().access(Access.AS_CONFIGURED).streaming(true);

    TurnResult result = agent.build().run("question");

    assertThat(result.text()).isEqualTo("Whole");
    assertThat(result.warnings()).isEmpty();
    assertThat(agent.maxCost(BigDecimal.ONE).build().run("question").failure())
        .as("a cap on a model with no price")
        .isPresent();
  }
}
