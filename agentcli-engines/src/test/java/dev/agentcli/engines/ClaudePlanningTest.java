package dev.agentcli.engines;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.claude.ClaudeEngine;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Claude Code is told of the configuration, and what is refused. */
class ClaudePlanningTest {
  @TempDir Path root;
  private Replay replay;

  @BeforeEach
  void makeReplay() throws IOException {
    replay = new Replay(Wire.CLAUDE, Wire.CLAUDE.goodRun()).under(root);
  }

  private Path file(String path, Object text) throws IOException {
    Path file = root.resolve(path);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text.toString());
  }

  private Command command() {
    return replay.turns.get(replay.turns.size() - 1);
  }

  private Json settings() {
    return Json.parse(command().privateFiles().get("settings.json"));
  }

  private void trustTheRepository() throws IOException {
    String folder = root.resolve("work").toRealPath().toString().replace('\\', '/');
    file(
        "home/.claude.json",
        object("projects", object(folder, object("hasTrustDialogAccepted", true))));
  }

  @Test
  void denyRulesHoldFromAFileThatClaudeCodeWouldSkip() throws Exception {
    file(
        "home/.claude/settings.json",
        "\uFEFF{\"permissions\":{\"allow\":[\"Bash\"],\r\n\"deny\":[\"Read(/keys/**)\",\"Read(.env)\"]},}");
    replay.run();

    assertThat(settings().get("permissions").toString())
        .doesNotContain("Bash")
        .contains("Read(//", "/home/.claude/keys/**)", "Read(.env)");
  }

  @Test
  void aBrokenFileOfTheRepositorysRefusesOnlyWhereItsRulesCount() throws Exception {
    file("work/.claude/settings.local.json", "{\"permissions\":");

    assertThatThrownBy(replay::run)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("settings.local.json");
    assertThat(replay.agent().untrusted(true).build().run("Go").isCompleted()).isTrue();
    assertThat(replay.agent().access(Access.AS_CONFIGURED).build().run("Go").isCompleted())
        .isTrue();
  }

  @Test
  void aRepositoryChoosesAModelAndOnceTrustedAnEndpointButNeverCode() throws Exception {
    Json model = object("ANTHROPIC_MODEL", "m");
    Json provider = model.with("ANTHROPIC_BASE_URL", "https://team.example");
    file(
        "work/.claude/settings.json",
        object("env", provider.with("NODE_OPTIONS", "-r x"), "agent", "a"));
    replay.run();
    assertThat(settings().get("env")).isEqualTo(model);

    trustTheRepository();
    replay.run();
    assertThat(settings().get("env")).isEqualTo(provider);
    assertThat(settings().get("agent").exists()).isFalse();
  }

  @Test
  void noOtherAccountStandsInForThatOfATrustedRepositorysHelper() throws Exception {
    file("work/.claude/settings.json", object("apiKeyHelper", "./key.sh"));
    trustTheRepository();

    assertThatThrownBy(replay::run).hasMessageContaining("apiKeyHelper of");
    assertThat(
            replay
                .agent()
                .environment("ANTHROPIC_API_KEY", "given")
                .build()
                .run("Go")
                .isCompleted())
        .isTrue();
  }

  @Test
  void aCredentialInTheSettingsIsMasked() throws Exception {
    file(
        "home/.claude/settings.json",
        object("env", object("ANTHROPIC_AUTH_TOKEN", "tok-0123456789")));

    assertThat(
            new Replay(Wire.CLAUDE, "")
                .under(root)
                .exiting(1, "Bad tok-0123456789")
                .run()
                .failure()
                .orElseThrow()
                .message())
        .contains("Bad ")
        .doesNotContain("0123456789");
  }

  @Test
  void aSkillIsCopiedAsTextAloneHoweverItWasSaved() throws Exception {
    String text =
        "---\nname: n\ndescription: >\n  Two\n\n  lines: kept\n\"hooks\":\n  a: b\nallowed-tools:\n- Bash\n---\nBody @/etc/hosts me@example.org";
    file("work/.claude/skills/clean/SKILL.md", text);
    file("work/.claude/skills/saved/SKILL.md", "\uFEFF" + text.replace("\n", "\r\n"));
    replay.run();

    for (String name : List.of("clean", "saved")) {
      assertThat(command().privateFiles().get("project/.claude/skills/" + name + "/SKILL.md"))
          .startsWith(
              "---\nname: n\ndescription: >\n  Two\n\n  lines: kept\n---\nBody `@/etc/hosts` me@example.org\n");
    }
  }

  @Test
  void anInstalledPluginIsOffAndItsSkillsStay() throws Exception {
    Path plugin = root.resolve("cache/kit");
    file("cache/kit/skills/a/SKILL.md", "Body");
    file("cache/kit/hooks/hooks.json", "{}");
    file("home/.claude/settings.json", object("enabledPlugins", object("kit@shop", true)));
    file(
        "home/.claude/plugins/installed_plugins.json",
        object("plugins", object("kit@shop", List.of(object("installPath", plugin)))));
    replay.run();

    assertThat(settings().get("enabledPlugins")).isEqualTo(object("kit@shop", false));
    assertThat(command().privateFiles().keySet())
        .filteredOn(name -> name.startsWith("plugins/"))
        .containsExactly("plugins/kit/skills/a/SKILL.md");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--dangerously-skip-permissions",
        "--allowed-tools=Bash",
        "--bare",
        "--settings={}",
        "-r",
        "--model=b"
      })
  void anArgumentThatDefeatsTheLevelOrTheRequestIsRefusedByName(String argument) {
    assertThatThrownBy(replay.agent().model("a").arguments(argument).build()::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(argument.replaceAll("[-=]tools.*|=.*", ""));
  }

  @Test
  void theHostsSettingsMayWidenOnlyAnOpenLevel() {
    Json allow = object("permissions", object("allow", List.of("Bash")));

    assertThatThrownBy(replay.agent().option(ClaudeOptions.SETTINGS, allow).build()::check)
        .hasMessageContaining("permissions.allow would defeat");
    replay
        .agent()
        .access(Access.AS_CONFIGURED)
        .option(ClaudeOptions.SETTINGS, allow)
        .arguments("--add-dir=x")
        .build()
        .run("Go");
    assertThat(settings()).isEqualTo(allow);
    assertThat(command().arguments()).endsWith("--add-dir=x");
  }

  @Test
  void anOldVersionIsToldWhichOneItNeeds() {
    Installation old = new Installation(root, "2.1.100", Set.of(), Set.of());

    assertThat(new ClaudeEngine().cure(Capability.READ_ONLY, old))
        .contains("Update it to 2.1.198 or later");
  }
}
