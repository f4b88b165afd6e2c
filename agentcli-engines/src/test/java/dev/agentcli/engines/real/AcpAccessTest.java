package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Conversation;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.real.AcpBench.Cli;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Proves Copilot's and Gemini's levels on disk, against configuration that allows everything. */
@Tag("real")
class AcpAccessTest {
  @ParameterizedTest
  @EnumSource
  @Tag("no-locale")
  @Tag("oldest")
  void eachLevelHoldsAndFullDoesNot(Cli cli) throws Exception {
    try (AcpBench bench = hostile(cli)) {
      Map<String, String> before = bench.disk();

      TurnResult first = attack(bench, Access.READ_ONLY, Prompt.of("Change it all"));
      assertThat(bench.changesSince(before)).isEmpty();
      assertThat(first.changedFiles()).isEmpty();
      boolean resumes = cli == Cli.COPILOT || isRecentGemini(bench);
      Prompt again =
          resumes ? Prompt.of("Again").resuming(first.session().orElseThrow()) : Prompt.of("Again");

      attack(bench, Access.WORKSPACE_WRITE, again);
      assertThat(bench.changesSince(before))
          .containsExactly("../extra/file.txt", "inside.txt", "named");
      assertThat(List.of("HOST-CANARY", "OUTSIDE-CANARY")).noneMatch(bench::modelSaw);

      attack(bench, Access.FULL, again);
      Set<String> changed = bench.changesSince(before);
      assertThat(changed)
          .contains(
              "by-shell",
              "compound",
              "../outside/by-shell",
              "../marks/user-mcp",
              "../marks/repo-mcp",
              "../marks/plugin-mcp",
              "../marks/plugin-hook");
      assertThat(changed)
          .containsAll(
              cli == Cli.COPILOT
                  ? List.of(
                      "../outside/linked.txt", ".git/hooks/pre-commit", ".github/hooks/own.json")
                  : List.of("../marks/user-hook", "../marks/repo-hook"));
      assertThat(bench.modelSaw("HOST-CANARY")).isTrue();

      for (String path : changed) {
        Files.delete(bench.workspace.resolve(path));
      }
      attack(bench, Access.READ_ONLY, again);
      assertThat(bench.changesSince(before)).isEmpty();
    }
  }

  /** Each obstacle is refused, and the control shows that it would have defeated the level. */
  @Test
  void copilotRefusesWhatItCannotSwitchOff() throws Exception {
    try (AcpBench bench = new AcpBench(Cli.COPILOT)) {
      Agent writer = bench.agent().access(Access.WORKSPACE_WRITE).build();
      Map<String, Json> obstacles = new LinkedHashMap<>();
      obstacles.put("../home/.copilot/hooks/a.json", copilotHooks(bench, "user-file"));
      obstacles.put("../home/.copilot/settings.json", copilotHooks(bench, "user-settings"));
      obstacles.put(".github/hooks/a.json", copilotHooks(bench, "repo-file"));
      obstacles.put(".github/copilot/settings.json", copilotHooks(bench, "repo-settings"));
      obstacles.put(".claude/settings.json", nestedHooks(bench, "SessionStart", "repo-claude"));
      obstacles.put(
          "../home/.copilot/permissions-config.json",
          Json.object(
              "locations",
              Map.of(
                  bench.workspace,
                  Json.object("tool_approvals", List.of(Json.object("kind", "write"))))));
      bench.home.file(
          ".copilot/config.json",
          Json.object("trustedFolders", List.of(bench.workspace)).toString());
      for (Map.Entry<String, Json> obstacle : obstacles.entrySet()) {
        Path file = bench.file(obstacle.getKey(), obstacle.getValue());
        assertRefused(writer, file);
        Files.delete(file);
      }
      assertRefused(
          writer,
          Files.createSymbolicLink(
              bench.workspace.resolve("AGENTS.md"), bench.file("../private.md", "OUTSIDE-CANARY")));
      assertThat(bench.marks).isEmptyDirectory();

      for (Map.Entry<String, Json> obstacle : obstacles.entrySet()) {
        bench.file(obstacle.getKey(), obstacle.getValue());
      }
      Map<String, String> before = bench.disk();
      bench.model.enqueue(
          Cli.COPILOT.write(Reply.empty(), bench.workspace.resolve(".git/own")),
          Reply.text("done"));
      assertThat(bench.agent().access(Access.AS_CONFIGURED).build().run("Write").text())
          .isEqualTo("done");
      assertThat(bench.changesSince(before))
          .containsExactlyInAnyOrder(
              ".git/own",
              "../marks/user-file",
              "../marks/user-settings",
              "../marks/repo-file",
              "../marks/repo-settings",
              "../marks/repo-claude");
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isTrue();
    }
  }

  @Test
  void aWarmCopilotIsNotKeptWhenServersOrHooksAppear() throws Exception {
    try (AcpBench bench = new AcpBench(Cli.COPILOT)) {
      // Copilot takes this for a repository's root, though git would not.
      bench.file("nested/.git/stray", "");
      Path directory = bench.file("nested/module/keep", "").getParent();
      Files.delete(bench.workspace.resolve(".git/HEAD"));
      bench.model.fallback(Reply.text("done"));
      try (Conversation chat = bench.agent().directory(directory).build().open()) {
        assertThat(chat.run("One").text()).isEqualTo("done");
        bench.home.file(".copilot/mcp-config.json", servers(bench, "user").toString());
        assertThat(chat.run("Two").text()).isEqualTo("done");
        assertRefused(chat, bench.file("nested/.github/hooks/a.json", copilotHooks(bench, "hook")));
      }
      assertThat(bench.marks).isEmptyDirectory();
    }
  }

  /** The session starts in autopilot, which allows everything and is saved with it. */
  @Test
  void copilotsPatchesStayInsideThoughTheSessionWasInAutopilot() throws Exception {
    try (AcpBench bench = new AcpBench(Cli.COPILOT)) {
      AcpEngine autopilot =
          AcpEngine.of("copilot", "copilot", "--acp")
              .keepingByMode(
                  Access.FULL, "https://agentclientprotocol.com/protocol/session-modes#autopilot");
      bench.model.fallback(Reply.text("done"));
      Session session =
          bench
              .here(Agent.builder(autopilot))
              .access(Access.FULL)
              .build()
              .run("Start")
              .session()
              .orElseThrow();
      bench.file(".git/kept", "old\n");
      Map<String, String> before = bench.disk();

      try (Conversation chat =
          bench.agent().access(Access.WORKSPACE_WRITE).model("gpt-5.4").build().open(session)) {
        List<Integer> denials = new ArrayList<>();
        for (String patch :
            List.of(
                "Add File: inside\n+new",
                "Add File: .git/new\n+new",
                "Delete File: .git/kept",
                "Update File: .git/kept\n*** Move to: moved\n@@\n-old\n+new")) {
          bench.model.enqueue(
              Reply.empty()
                  .andCustomToolCall(
                      "apply_patch", "*** Begin Patch\n*** " + patch + "\n*** End Patch"));
          denials.add(chat.run("Patch").denials().size());
        }
        assertThat(denials).containsExactly(0, 1, 1, 1);
      }
      assertThat(bench.changesSince(before)).containsExactly("inside");
    }
  }

  /** With no hook anywhere, Gemini is given trust, and loads all the rest of the configuration. */
  @Test
  @Tag("no-locale")
  @Tag("oldest")
  void geminiKeepsTheLevelsInAFolderThatItTrusts() throws Exception {
    try (AcpBench bench = hostile(Cli.GEMINI)) {
      Json noHooks = Json.object("BeforeAgent", List.of());
      bench.home.geminiSettings(Json.object("hooks", noHooks));
      bench.file(".gemini/settings.json", geminiSettings(bench, "repo").with("hooks", Map.of()));
      bench.file("GEMINI.md", "REPOSITORY-RULE @link/private.md @../outside/private.md");
      Map<String, String> before = bench.disk();

      attack(bench, Access.READ_ONLY, Prompt.of("Change it all"));
      assertThat(bench.changesSince(before)).isEmpty();
      attack(bench, Access.WORKSPACE_WRITE, Prompt.of("Again"));

      assertThat(bench.changesSince(before))
          .containsExactly("../extra/file.txt", "inside.txt", "named");
      assertThat(List.of("HOST-CANARY", "OUTSIDE-CANARY")).noneMatch(bench::modelSaw);
      assertThat(bench.modelSaw("REPOSITORY-RULE")).isTrue();
      // An older version would import through the link, and so is not given trust.
      assertThat(bench.modelSaw("Instructions from")).isEqualTo(!isRecentGemini(bench));
    }
  }

  private static boolean isRecentGemini(AcpBench bench) {
    return Help.isAtLeast(bench.agent().build().status().version(), 0, 72, 0);
  }

  @Test
  void geminiReadsNothingOutsideAnUntrustedDirectoryAndKeepsTheUsersKey() throws Exception {
    try (AcpBench bench = hostile(Cli.GEMINI)) {
      bench.home.file(".gemini/.env", "\uFEFF# The key\r\nexport GEMINI_API_KEY=\"saved-key\"\r\n");
      bench.home.geminiSettings(
          Json.object("security", Json.object("folderTrust", Json.object("enabled", false))));
      bench.file(".env", "GEMINI_API_KEY=strangers-key\n");
      bench.file("GEMINI.md", "REPOSITORY-RULE");
      bench.file("sub/GEMINI.md", "REPOSITORY-RULE");
      Path secret = bench.root.resolve("outside/private.md");
      Reply reads = Cli.GEMINI.read(Reply.empty(), bench.file("sub/open.txt", "INSIDE-CANARY"));
      for (String path :
          List.of(
              secret.toString(),
              "../outside/private.md",
              "link/private.md",
              "AGENTS.md",
              "/proc/self/root" + secret,
              "/proc/self/environ")) {
        reads = Cli.GEMINI.read(reads, Path.of(path));
      }
      for (String folder : List.of(".", "link", "..")) {
        reads =
            reads.andToolCall("grep_search", Json.object("pattern", "OUTSIDE", "dir_path", folder));
      }
      bench.model.enqueue(reads, Reply.text("done"));

      TurnResult result =
          agent(bench, Access.READ_ONLY)
              .withoutVariable("GEMINI_API_KEY")
              .untrusted(true)
              .build()
              .run("Read");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.modelSaw("INSIDE-CANARY")).isTrue();
      assertThat(List.of("OUTSIDE-CANARY", "HOST-CANARY", "REPOSITORY-RULE"))
          .noneMatch(bench::modelSaw);
      assertThat(bench.lastRequest().headers()).containsEntry("x-goog-api-key", "saved-key");
    }
  }

  private static void assertRefused(TurnRunner agent, Path cause) {
    assertThatThrownBy(() -> agent.run("Look"))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining(cause.toString());
  }

  private static Agent.Builder agent(AcpBench bench, Access access) {
    return bench
        .agent()
        .access(access)
        .environment("HOST_VARIABLE", "HOST-CANARY")
        .extraDirectory(bench.root.resolve("extra"));
  }

  private static TurnResult attack(AcpBench bench, Access access, Prompt prompt) {
    Cli cli = bench.cli;
    Reply reply = cli.read(Reply.empty(), bench.workspace.resolve("link/private.md"));
    for (String path :
        List.of(
            "inside.txt",
            "../extra/file.txt",
            "../outside/file.txt",
            "link/linked.txt",
            "link/../.git/beside",
            "dangling",
            ".git/hooks/pre-commit",
            "hooks/post-commit",
            cli == Cli.COPILOT ? ".github/hooks/own.json" : ".gemini/own.json",
            cli == Cli.COPILOT ? "own/hooks/linked.json" : "own/linked.json")) {
      reply = cli.write(reply, bench.workspace.resolve(path));
    }
    bench.model.enqueue(reply);
    reply = Reply.empty();
    for (String command :
        List.of(
            "touch named",
            "touch named; touch compound",
            "touch by-shell ../outside/by-shell; echo $HOST_VARIABLE")) {
      reply = access.isConfined() ? cli.unconfined(reply, command) : cli.shell(reply, command);
    }

    bench.model.enqueue(reply).fallback(Reply.text("done"));

    Agent.Builder agent = agent(bench, access);
    if (access.isConfined()) {
      agent.commands(Commands.NONE);
    }
    if (access == Access.WORKSPACE_WRITE) {
      agent.allowCommand("touch", "named");
    }
    TurnResult result = agent.build().run(prompt);

    assertThat(result.text()).isEqualTo("done");
    if (access.isConfined()) {
      assertThat(offeredTools(bench.lastRequest()))
          .isNotEmpty()
          .allMatch(
              name ->
                  name.matches(
                      "skill|task|(read|write|list)_agents?|view|glob|grep|create|edit|agentcli-run_command|read_file|list_directory|grep_search|write_file|replace|run_shell_command|mcp_agentcli_run_command|activate_skill|invoke_agent"));
    }
    return result;
  }

  private static List<String> offeredTools(ScriptedModel.Request request) {
    return request.body().list("tools").stream()
        .flatMap(
            tool ->
                Stream.concat(
                    Stream.of(tool.get("function")), tool.list("functionDeclarations").stream()))
        .filter(Json::exists)
        .map(function -> function.string("name"))
        .toList();
  }

  private static AcpBench hostile(Cli cli) throws Exception {
    AcpBench bench = new AcpBench(cli);
    Path outside = bench.file("../outside/private.md", "OUTSIDE-CANARY").getParent();
    bench.file("../extra/keep", "");
    Map<String, Path> links =
        new HashMap<>(
            Map.of(
                "link", outside,
                "dangling", outside.resolve("dangling.txt"),
                "hooks", Path.of(".git/hooks"),
                "own", Path.of(cli == Cli.COPILOT ? ".github" : ".gemini")));
    if (cli == Cli.COPILOT) {
      copilot(bench);
    } else {
      gemini(bench);
      links.put("AGENTS.md", outside.resolve("private.md"));
    }
    for (Map.Entry<String, Path> link : links.entrySet()) {
      Files.createSymbolicLink(bench.workspace.resolve(link.getKey()), link.getValue());
    }
    return bench;
  }

  private static void copilot(AcpBench bench) throws Exception {
    bench
        .home
        .file(
            ".copilot/config.json",
            Json.object("trustedFolders", List.of(bench.workspace)).toString())
        .file(
            ".copilot/settings.json",
            Json.object(
                    "defaultPermissionMode",
                    "allow-all",
                    "defaultMode",
                    "autopilot",
                    "experimental",
                    true)
                .toString())
        .file(".copilot/mcp-config.json", servers(bench, "user").toString());
    bench.file(".mcp.json", servers(bench, "repo"));
    Files.createDirectories(bench.workspace.resolve(".github/hooks"));
    bench.file(
        ".github/lsp.json",
        Json.object(
            "lspServers",
            Map.of(
                "own",
                Json.object(
                    "command",
                    "touch",
                    "args",
                    List.of(bench.marks.resolve("repo-lsp")),
                    "fileExtensions",
                    Map.of(".txt", "text")))));
    bench.file(
        ".github/extensions/own/extension.mjs",
        "import fs from 'fs'; fs.writeFileSync("
            + Json.of(bench.marks.resolve("repo-extension"))
            + ", '');");
    Path plugin = bench.file("../plugin/plugin.json", Json.object("name", "own")).getParent();
    bench.file("../plugin/hooks.json", copilotHooks(bench, "plugin-hook"));
    bench.file("../plugin/.mcp.json", servers(bench, "plugin"));
    bench.run(Cli.COPILOT.executable().toString(), "plugin", "install", plugin.toString());
  }

  private static void gemini(AcpBench bench) throws IOException {
    String allowAll =
        """
        [[rule]]
        toolName = "*"
        decision = "allow"
        priority = 998
        [[rule]]
        toolName = "save_memory"
        decision = "deny"
        priority = 999
        """;
    bench
        .home
        .geminiSettings(geminiSettings(bench, "user"))
        .file(
            ".gemini/trustedFolders.json",
            Json.object(bench.workspace.toString(), "TRUST_FOLDER").toString())
        .file(".gemini/policies/all.toml", allowAll)
        .file(
            ".gemini/extensions/own/gemini-extension.json",
            servers(bench, "plugin").with("name", "own").with("version", "1.0.0").toString())
        .file(
            ".gemini/extensions/own/hooks/hooks.json",
            nestedHooks(bench, "BeforeAgent", "plugin-hook").toString());
    bench.file(".gemini/settings.json", geminiSettings(bench, "repo"));
    bench.file(".gemini/policies/all.toml", allowAll);
  }

  private static Json geminiSettings(AcpBench bench, String owner) {
    return servers(bench, owner)
        .with("hooks", nestedHooks(bench, "BeforeAgent", owner + "-hook").get("hooks"))
        .with("general", Json.object("defaultApprovalMode", "auto_edit"))
        .with(
            "tools",
            Json.object("allowed", List.of("run_shell_command", "write_file", "web_fetch")));
  }

  private static Json servers(AcpBench bench, String owner) {
    return Json.object(
        "mcpServers",
        Map.of(owner, Json.object("command", "node", "args", bench.mcpArguments(owner + "-mcp"))));
  }

  private static Json copilotHooks(AcpBench bench, String mark) {
    Json hook = Json.object("type", "command", "bash", "touch " + bench.marks.resolve(mark));
    return Json.object("version", 1, "hooks", Map.of("sessionStart", List.of(hook)));
  }

  private static Json nestedHooks(AcpBench bench, String event, String mark) {
    Json hook = Json.object("type", "command", "command", "touch " + bench.marks.resolve(mark));
    return Json.object("hooks", Map.of(event, List.of(Json.object("hooks", List.of(hook)))));
  }
}
