package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What Codex's engine refuses before a prompt is sent. The replies are authored. */
class CodexPlanningTest {
  private static Agent.Builder agent() {
    return new CodexPeer(codex -> {}).agent();
  }

  @ParameterizedTest
  @CsvSource({
    "--listen=off, --listen",
    "daemon, daemon",
    "--enable hooks, features.hooks",
    "--enable=goals, features.goals",
    "-c features={plugins=true}, features",
    "-capproval_policy=never, approval_policy",
    "--config=mcp_servers.a.command=SECRET, mcp_servers.a.command",
    "-c model=m --config notify=[], notify"
  })
  void anArgumentThatDefeatsTheLevelOrTheProtocolIsRefusedByName(String arguments, String name) {
    assertThatThrownBy(agent().arguments(arguments.split(" ")).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(" " + name + " ")
        .hasMessageNotContaining("SECRET");
  }

  @Test
  void aSettingIsRefusedOnlyAtTheLevelsThatItWouldDefeat() {
    Agent.Builder agent =
        agent().option(CodexOptions.CONFIG, Json.object("features", Json.object("hooks", true)));

    assertThatThrownBy(agent.build()::check).hasMessageContaining("features.hooks");
    agent.access(Access.FULL).build().check();
  }

  @Test
  void aMissingProfileIsRefused() {
    assertThatThrownBy(agent().option(CodexOptions.PROFILE, "work").build()::check)
        .hasMessageContaining("work.config.toml");
  }

  @Test
  void anOldVersionIsToldWhichOneAFeatureNeeds() {
    Agent.Builder old = new Replay(Wire.CODEX, "").agent();

    assertThatThrownBy(old.streaming(true).build()::check).hasMessageContaining("0.142.5");
  }

  @ParameterizedTest
  @CsvSource({"'', false, unelevated", "unelevated, false, ''", "elevated, true, ''"})
  void onWindowsOnlyTheElevatedSandboxIsGivenADeniedPath(String own, boolean denies, String set) {
    CodexPeer peer = onWindows(own);

    TurnResult result = peer.agent().access(Access.WORKSPACE_WRITE).build().run("Go");

    assertThat(result.failure().orElseThrow().message()).contains("before the turn had finished");
    Json config = peer.received().get(peer.received().size() - 1).get("params").get("config");
    assertThat(config.get("permissions.agentcli").string("extends")).isEqualTo(":workspace");
    assertThat(config.toString().contains("deny")).isEqualTo(denies);
    assertThat(config.string("windows.sandbox")).isEqualTo(set);
  }

  @Test
  void onWindowsAllowRulesNeedTheElevatedSandbox(@TempDir Path home) throws IOException {
    Files.writeString(Files.createDirectory(home.resolve("rules")).resolve("own.rules"), "");
    Agent agent = onWindows("").agent().environment("CODEX_HOME", home.toString()).build();

    assertThat(agent.run("Go").failure().orElseThrow().message()).contains("own.rules", "elevated");
  }

  /** A Codex with this sandbox set up, which exits when it is asked for a thread. */
  private static CodexPeer onWindows(String sandbox) {
    return new CodexPeer(
            codex -> {
              codex.reply("initialize", "{}");
              codex.reply(
                  "config/read",
                  "{'layers':[{'config':{'windows':{'sandbox':'" + sandbox + "'}}}]}");
              codex.await("thread/start");
              codex.exit();
            })
        .on(Machine.OperatingSystem.WINDOWS);
  }

  @Test
  void noPromptIsSentIfCodexDoesNotListTheHook() {
    CodexPeer peer =
        new CodexPeer(
            codex -> {
              codex.reply("initialize", "{}");
              codex.reply("hooks/list", "{'data':[{'hooks':[]}]}");
            });

    TurnResult result = peer.agent().beforeTool(call -> ToolDecision.proceed()).build().run("Go");

    assertThat(result.failure().orElseThrow().message()).contains("did not install the hook");
    assertThat(peer.received().toString()).doesNotContain("thread/start");
  }
}
