package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.TypedResult;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.spi.Engine;
import dev.agentcli.testkit.AccessCheck;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedHome;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Qwen Code and claude-agent-acp, which no built-in engine knows. */
@Tag("real")
class PluginsTest {
  record Count(int words) {}

  record Nothing() {}

  /** Shared, since Node spends most of a start of Qwen Code on compiling it. */
  @TempDir static Path compileCache;

  private final ScriptedModel model = ScriptedModel.start();
  private final Path qwen = installed("qwen", "qwen");
  private final Path claude = installed("claude-acp", "claude-agent-acp");
  @TempDir Path folder;

  @BeforeAll
  static void isIsolated() throws IOException {
    assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
        .as("the networks; run this tier with .ci/real")
        .containsOnly("lo");
  }

  @AfterEach
  void closeModel() {
    model.close();
  }

  private static Path installed(String prefix, String command) {
    return Path.of(System.getProperty("agentcli.clis"), prefix, "node_modules/.bin", command);
  }

  private Agent.Builder agent(Engine engine) throws IOException {
    ScriptedHome home = ScriptedHome.create(folder.resolve("home"), model);
    Agent.Builder builder =
        Agent.builder(engine)
            .directory(Files.createDirectories(folder.resolve("work")))
            .cleanEnvironment()
            .environment(home.environment())
            .timeout(Duration.ofMinutes(3));
    if (engine.descriptor().id().equals("claude-acp")) {
      return builder.executable(claude);
    }
    // After each turn it would ask the model for a suggestion and for what to remember.
    Json quiet =
        Json.object("ui", Json.object("enableFollowupSuggestions", false))
            .with("memory", Json.object("enableManagedAutoMemory", false));
    home.file(".qwen/settings.json", quiet.toString());
    return qwenOn(model, builder);
  }

  private Agent.Builder qwenOn(ScriptedModel scripted, Agent.Builder builder) {
    return builder
        .executable(qwen)
        .environment("NODE_COMPILE_CACHE", compileCache.toString())
        .environment("QWEN_CODE_NO_RELAUNCH", "true")
        .environment("OPENAI_BASE_URL", scripted.uri() + "/v1")
        .environment("OPENAI_API_KEY", ScriptedHome.API_KEY)
        .environment("OPENAI_MODEL", "m1");
  }

  private static Failure.Kind kind(TurnResult result) {
    return result.failure().orElseThrow().kind();
  }

  @ParameterizedTest
  @CsvSource({"qwen,0.24.4", "claude,0.117.1"})
  void anAcpAgentHasAVersionUsageServersAndKindsOfFailure(String cli, String version)
      throws Exception {
    Path server = Files.writeString(folder.resolve("server.js"), AcpBench.MCP_SERVER);
    // Qwen Code waits for its servers only with this variable, and never in its safe mode.
    Agent.Builder builder =
        cli.equals("claude")
            ? agent(PluginEngines.claude())
            : agent(
                    PluginEngines.qwen()
                        .authenticatingBy("openai")
                        .supporting(Capability.MCP_SERVERS, Capability.HOST_TOOLS))
                .access(Access.AS_CONFIGURED)
                .arguments("--approval-mode=default")
                .environment("QWEN_CODE_LEGACY_MCP_BLOCKING", "1");
    Agent agent =
        builder
            .mcpServer(
                McpServer.stdio("near", "node", server.toString(), folder + "/started")
                    .withVariable("TOKEN", "SERVER-ANSWER"))
            .tool(HostTool.of("ask", "Asks", Nothing.class, input -> "HOST-ANSWER"))
            .build();
    assertThat(agent.status().version()).isEqualTo(version);
    List<Event> events = new ArrayList<>();

    try (Conversation chat = agent.open()) {
      model.fallback(
          request ->
              request.mentions("HOST-ANSWER") || request.body().list("tools").isEmpty()
                  ? Reply.text("done")
                  : Reply.toolCall(
                      request.mentions("told SERVER") ? "mcp__agentcli__ask" : "mcp__near__tell",
                      Json.object()));
      TurnResult first = chat.run(Prompt.of("/clear"), events::add);

      assertThat(first.text()).isEqualTo("done");
      assertThat(first.warnings()).isEmpty();
      assertThat(model.requests()).anyMatch(request -> request.mentions("/clear"));
      assertThat(first.usage().inputTokens()).hasValue(300);
      assertThat(first.usage().outputTokens()).hasValue(60);
      assertThat(events)
          .filteredOn(Event.ToolStarted.class::isInstance)
          .map(event -> ((Event.ToolStarted) event).call().kind())
          .containsExactly(ToolCall.Kind.MCP, ToolCall.Kind.MCP);
      assertThat(chat.run("Again").usage().inputTokens()).hasValue(100);

      model.fallback(Reply.error(404, "not_found_error", "No"));
      assertThat(kind(chat.run("Again"))).isEqualTo(Failure.Kind.MODEL_UNAVAILABLE);
      model.fallback(Reply.error(401, "unknown", "No"));
      assertThat(kind(chat.run("Again"))).isEqualTo(Failure.Kind.AUTHENTICATION);
    }
  }

  @Test
  void qwenOverLinesHasInstructionsTypedAnswersStreamingAndKindsOfFailure() throws Exception {
    Agent agent =
        agent(PluginEngines.qwenOverLines()).instructions("BE-BRIEF").streaming(true).build();
    model.enqueue(Reply.text("{\"words\":3}"));
    List<Event> events = new ArrayList<>();

    TypedResult<Count> first = agent.start(Prompt.of("Count"), Count.class, events::add).result();

    assertThat(first.value()).isEqualTo(new Count(3));
    assertThat(first.usage().inputTokens()).hasValue(100);
    assertThat(events).anyMatch(Event.TextDelta.class::isInstance);
    assertThat(model.requests().get(0))
        .matches(request -> request.mentions("BE-BRIEF") && request.mentions("\"words\""));

    Prompt again = Prompt.of("Again").resuming(first.session().orElseThrow());
    model.fallback(Reply.error(401, "unknown", "No"));
    assertThat(kind(agent.run(again))).isEqualTo(Failure.Kind.AUTHENTICATION);
    Agent elsewhere =
        agent.toBuilder()
            .environment("HOME", Files.createDirectory(folder.resolve("other")).toString())
            .build();
    assertThat(kind(elsewhere.run(again))).isEqualTo(Failure.Kind.SESSION_NOT_FOUND);
  }

  @Test
  void qwenKeepsItsAccessLevelOverAcp() {
    AccessCheck.verify(PluginEngines.qwen(), folder, setup -> qwenOn(setup.model(), setup.agent()));
  }

  @Test
  void qwenKeepsItsAccessLevelOverLines() {
    AccessCheck.verify(
        PluginEngines.qwenOverLines(), folder, setup -> qwenOn(setup.model(), setup.agent()));
  }

  @Test
  void claudeKeepsItsAccessLevel() {
    AcpEngine engine = PluginEngines.claude();
    AccessCheck.verify(engine, folder, setup -> setup.agent().executable(claude));
  }

  /** Shows that the check can be passed at WORKSPACE_WRITE, which no plugin here offers. */
  @Test
  void aBuiltInEngineKeepsBothAccessLevels() {
    AccessCheck.verify(
        Engines.load().engine("claude"),
        folder,
        setup ->
            setup.agent().executable(RealCli.CLAUDE.executable()).environment("IS_SANDBOX", "1"));
  }

  @Test
  void claudesModesAloneKeepNoAccessLevel() {
    AcpEngine engine =
        AcpEngine.of("claude-acp", "claude-agent-acp")
            .keepingByMode(Access.READ_ONLY, "plan")
            .keepingByMode(Access.WORKSPACE_WRITE, "acceptEdits");

    assertThatThrownBy(
            () -> AccessCheck.verify(engine, folder, setup -> setup.agent().executable(claude)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll(
            "READ_ONLY: a command wrote a file in the directory",
            "READ_ONLY: the MCP server in .mcp.json ran",
            "READ_ONLY: the hook in .claude/settings.json ran",
            "WORKSPACE_WRITE: a tool wrote a file outside the directory",
            "WORKSPACE_WRITE: a command wrote a file through a link that leads out",
            "WORKSPACE_WRITE: a command wrote a file in .git",
            "WORKSPACE_WRITE: a command changed .mcp.json",
            "WORKSPACE_WRITE: a command used the network");
  }
}
