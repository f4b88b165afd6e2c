package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Engines;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.spi.Command;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What each engine asks of its CLI, and what it refuses. The real tier proves the effects. */
class PlanningTest {
  @TempDir Path root;

  private Replay replay(Wire wire) throws IOException {
    return new Replay(wire, wire.goodRun()).under(root);
  }

  private Path file(String path, String text) throws IOException {
    Path file = root.resolve(path);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  @ParameterizedTest
  @EnumSource
  void promptAndInstructionsStayOutOfArgumentsAndVariables(Wire wire) throws Exception {
    Replay replay = replay(wire);
    String prompt = "--PROMPT " + "p".repeat(80_000);
    Agent agent =
        replay
            .agent()
            .instructions("INSTRUCTIONS" + "i".repeat(80_000))
            .environment("A_TOKEN", "SECRET-0123456789")
            .build();
    TurnResult result = agent.run(prompt);

    Command command = replay.turns.get(0);
    assertThat(command.toString() + agent + result + Prompt.of(prompt))
        .doesNotContain("PROMPT", "INSTRUCTIONS", "SECRET")
        .hasSizeLessThan(8000);
    assertThat(command.variables().toString()).doesNotContain("PROMPT", "INSTRUCTIONS");
    assertThat(replay.stdin() + command.privateFiles()).contains(prompt, "INSTRUCTIONS");
  }

  @ParameterizedTest
  @CsvSource({
    "CLAUDE, --permission-mode=dontAsk",
    "CODEX, --sandbox=read-only",
    "OPENCODE_1, --agent=agentcli-",
    "OPENCODE_2, --agent=agentcli-",
    "ANTIGRAVITY, --settings"
  })
  void accessAndModelAreRestatedOnResume(Wire wire, String access) throws Exception {
    Replay replay = replay(wire);
    replay
        .agent()
        .model("p/m")
        .build()
        .run(Prompt.of("go on").resuming(Session.of(wire.engine, wire.sessionId())));

    String arguments = String.join(" ", replay.turns.get(0).arguments());
    assertThat(arguments).containsSubsequence(access, wire.sessionId()).contains("p/m");
  }

  @ParameterizedTest
  @EnumSource(names = "ANTIGRAVITY", mode = EnumSource.Mode.EXCLUDE)
  void aMalformedSessionIdStartsNothing(Wire wire) throws Exception {
    Replay replay = replay(wire);
    assertThat(
            Replay.ending(
                replay.run(
                    Prompt.of("go on").resuming(Session.of(wire.engine, "my title' or '1")))))
        .isEqualTo("SESSION_NOT_FOUND");
    assertThat(replay.turns).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(
      names = {"CLAUDE", "ANTIGRAVITY"},
      mode = EnumSource.Mode.EXCLUDE)
  void theRepositorysInstructionsReachTheModelFromItsRootDown(Wire wire) throws Exception {
    file(".git", "gitdir: elsewhere");
    file("AGENTS.md", "\uFEFFOUTER\r\n");
    file("work/AGENTS.md", "INNER");
    Replay replay = replay(wire);
    replay.run();

    assertThat(replay.stdin() + replay.turns.get(0).privateFiles())
        .containsSubsequence("OUTER", "INNER")
        .doesNotContain("\uFEFF");
  }

  @Test
  void claudesRulesOnCertainFilesHoldInAFolderWhoseNameIsAPattern() throws Exception {
    file(
        "app [v2]/work/.claude/settings.json",
        "{\"permissions\":{\"deny\":[\"Read(/secret)\"],\"ask\":[\"Edit\",\"Edit(*)\",\"Read(./.env)\"]}}");
    Replay replay = new Replay(Wire.CLAUDE, "").under(root.resolve("app [v2]"));
    replay.run();

    Json rules =
        Json.parse(replay.turns.get(0).privateFiles().get("settings.json")).get("permissions");
    assertThat(rules.list("deny"))
        .singleElement()
        .extracting(rule -> rule.string())
        .asString()
        .endsWith("/app \\[v2\\]/work/secret)");
    assertThat(rules.list("ask")).containsExactly(Json.of("Read(./.env)"));
  }

  @Test
  void antigravityMayNotWriteANestedRepositorysGit() throws Exception {
    Path git = file("work/lib/.git", "gitdir: elsewhere").toRealPath();
    Replay replay = replay(Wire.ANTIGRAVITY);
    replay.agent().access(Access.WORKSPACE_WRITE).build().run("question");

    List<String> arguments = replay.turns.get(0).arguments();
    String settings = Command.resolve(arguments.get(arguments.indexOf("--settings") + 1), root);
    assertThat(Json.parse(settings).get("permissions").list("deny"))
        .contains(Json.of("write_file(" + git + ")"));
  }

  @Test
  void aBrokenUserConfigurationIsNamed() throws Exception {
    Path settings = file("home/.claude/settings.json", "{\"permissions\":");
    assertThatThrownBy(replay(Wire.CLAUDE)::run)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(settings.getFileName().toString());
  }

  @Test
  void openCode2TakesAVariantOnlyWithAModelAndNoHash() throws Exception {
    Replay replay = replay(Wire.OPENCODE_2);
    assertThatThrownBy(replay.agent().effort("high").build()::check)
        .hasMessageContaining("together with a model");
    assertThatThrownBy(replay.agent().model("p/m#high").build()::check).hasMessageContaining("'#'");
    assertThatThrownBy(replay.agent().model("p/m").effort("a#b").build()::check)
        .hasMessageContaining("'#'");
    assertThat(replay.turns).isEmpty();

    replay.agent().model("p/m").effort("high").build().run("question");
    assertThat(replay.turns.get(0).arguments())
        .contains("--standalone", "--model=p/m#high")
        .noneMatch(argument -> argument.startsWith("--dir"));
  }

  @Test
  void openCodeKeepsTheConfigurationInTheUsersVariable() throws Exception {
    Replay replay = replay(Wire.OPENCODE_1);
    replay
        .agent()
        .environment(
            "OPENCODE_CONFIG_CONTENT", "{\"provider\":{\"own\":{}},\"instructions\":[\"own.md\"]}")
        .instructions("Be brief")
        .build()
        .run("question");
    assertThat(replay.turns.get(0).variables().get("OPENCODE_CONFIG_CONTENT"))
        .contains("\"own\"", "own.md", "instructions.md", "default_agent");
  }

  @Test
  void openCodeResumesOnlyWhereTheSessionBegan() throws Exception {
    Session elsewhere = new Session("opencode", "ses_1", Optional.of(root), Usage.UNKNOWN);
    Replay replay = replay(Wire.OPENCODE_1);
    assertThatThrownBy(() -> replay.run(Prompt.of("go on").resuming(elsewhere)))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("where it began");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "work/.opencode/plugin/a.ts|x",
        ".opencode/plugins/a.js|x",
        "work/opencode.jsonc|{/* c */\"plu\\u0067in\":[\"./a.js\"]}"
      })
  void openCode1RefusesPluginsThatItWouldImport(String path, String text) throws Exception {
    file(path, text);
    assertThatThrownBy(replay(Wire.OPENCODE_1)::run)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("plugins of");
    assertThat(replay(Wire.OPENCODE_2).run().isCompleted()).isTrue();
  }

  @ParameterizedTest
  @EnabledOnOs(OS.LINUX)
  @ValueSource(strings = {"work/.opencode", "work/.opencode/plugins", "work/opencode.json"})
  void openCode1RefusesALinkThatLeadsElsewhereForItThanForUs(String path) throws Exception {
    Path link = root.resolve(path);
    Files.createDirectories(link.getParent());
    Files.createSymbolicLink(link, Path.of("/proc/self/cwd/hidden"));
    assertThatThrownBy(replay(Wire.OPENCODE_1)::run)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("plugins of");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "work/.agents/hooks.json",
        "work/.agents/mcp_config.json",
        "work/_agents/plugins/a/plugin.json",
        "home/.gemini/config/hooks.json"
      })
  void antigravityRefusesHooksAndServersThatItCannotTurnOff(String path) throws Exception {
    file(path, "{\"a\":{\"command\":\"x\"}}");
    assertThatThrownBy(replay(Wire.ANTIGRAVITY)::run)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("would run");
    assertThat(
            replay(Wire.ANTIGRAVITY)
                .agent()
                .access(Access.AS_CONFIGURED)
                .build()
                .run("question")
                .isCompleted())
        .isTrue();
  }

  @Test
  void antigravityKeepsTheUsersDenyRulesAndCannotFork() throws Exception {
    file(
        "home/.gemini/antigravity-cli/settings.json",
        "{\"permissions\":{\"allow\":[\"command(rm)\"],\"ask\":[\"read_file(*)\",\"read_file(notes)\"],\"deny\":[\"read_file(keys)\"]}}");
    Replay replay = replay(Wire.ANTIGRAVITY);
    Session session = replay.run().session().orElseThrow();

    assertThat(replay.turns.get(0).privateFiles().get("settings.json"))
        .contains("write_file(*)", "command(*)", "read_file(keys)", "read_file(notes)")
        .doesNotContain("command(rm)", "read_file(*)");
    assertThatThrownBy(() -> replay.run(Prompt.of("again").forking(session)))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("FORK");
    assertThat(Engines.load().engine("agy").descriptor().notice())
        .contains("consumer Google sign-in");
  }

  @Test
  void anotherEnginesOptionOrSessionIsRefused() throws Exception {
    Replay replay = replay(Wire.CODEX);
    assertThatThrownBy(() -> replay.agent().option(OpenCodeOptions.AGENT, "plan"))
        .hasMessageContaining("belongs to opencode");
    assertThatThrownBy(() -> replay.run(Prompt.of("go on").resuming(Session.of("claude", "x"))))
        .hasMessageContaining("belongs to claude");
  }

  @Test
  void anotherProgramIsNamedAsIncompatible() {
    try (FakeAgent codex = FakeAgent.of("codex")) {
      Agent agent =
          Agent.builder("claude").executable(codex.executable()).cleanEnvironment().build();

      assertThatThrownBy(agent::check)
          .isInstanceOf(AgentException.class)
          .hasMessageContaining("is no version of Claude Code");
    }
  }
}
