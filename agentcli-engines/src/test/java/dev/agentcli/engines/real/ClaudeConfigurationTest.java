package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.ClaudeOptions;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What of the user's and the repository's configuration counts for Claude Code, and how far. */
@Tag("real")
class ClaudeConfigurationTest {
  private static boolean saw(Bench bench, String text) {
    return bench.model.requests().stream().anyMatch(request -> request.mentions(text));
  }

  private static void link(Bench bench, String name, Path target) throws IOException {
    Path link = bench.workspace.resolve(name);
    Files.createDirectories(link.getParent());
    Files.createSymbolicLink(link, target);
  }

  private static Reply skill(Reply reply, String name) {
    return reply.andToolCall("Skill", object("skill", name));
  }

  @Test
  void theHostsEndpointCredentialAndEffortOutrankTheFilesAtEveryLevel() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE);
        ScriptedModel gateway = ScriptedModel.start().fallback(Reply.text("Gateway"))) {
      bench.home.claudeSettings(
          object(
                  "env",
                  object("CLAUDE_CODE_USE_BEDROCK", "1", "CLAUDE_CODE_EFFORT_LEVEL", "low")
                      .with("ANTHROPIC_AUTH_TOKEN", "users-own-token"))
              .with("apiKeyHelper", "echo users-own-key"));
      for (Access level : List.of(Access.READ_ONLY, Access.AS_CONFIGURED)) {
        Agent agent =
            bench
                .agent()
                .access(level)
                .environment("ANTHROPIC_BASE_URL", gateway.uri().toString())
                .environment("ANTHROPIC_API_KEY", "hosts-own-key")
                .effort("high")
                .build();
        assertThat(agent.run("Go").text()).isEqualTo("Gateway");
      }

      assertThat(bench.model.requests()).isEmpty();
      assertThat(gateway.requests())
          .hasSize(2)
          .allSatisfy(
              request -> {
                assertThat(request.headers())
                    .containsEntry("x-api-key", "hosts-own-key")
                    .doesNotContainKey("authorization");
                assertThat(request.body().get("output_config").string("effort")).isEqualTo("high");
              });
    }
  }

  @Test
  void theUsersSignInHelpersRunAndOnlyATrustedRepositoryChoosesTheEndpoint() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE);
        ScriptedModel team = ScriptedModel.start().fallback(Reply.text("Team"))) {
      bench.model.fallback(Reply.text("Own"));
      bench.home.claudeSettings(object("customHeadersHelper", "echo '{\"X-Team\":\"blue\"}'"));
      bench.file(
          ".claude/settings.json",
          object("env", object("ANTHROPIC_BASE_URL", team.uri().toString())));
      assertThat(bench.agent().build().run("Go").text()).isEqualTo("Own");

      Json trusted = object("hasTrustDialogAccepted", true);
      bench.home.file(
          ".claude.json",
          object("projects", object(bench.workspace.toString(), trusted)).toString());
      assertThat(bench.agent().build().run("Go").text()).isEqualTo("Team");
      assertThat(bench.agent().untrusted(true).build().run("Go").text()).isEqualTo("Own");

      assertThat(bench.model.requests())
          .extracting(request -> request.headers().get("x-team"))
          .containsExactly("blue", "blue");
    }
  }

  @Test
  void theUsersProxyHelperRuns() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.CLAUDE)) {
      Path mark = login.bench.root.resolve("helper-ran");
      login.file(
          ".claude/settings.json",
          object("proxyAuthHelper", "touch " + mark + "; echo Basic YTpi")
              .with("env", object("CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER", "1")));
      login.bench.model.fallback(Reply.text("Through"));

      assertThat(login.agent().build().run("Go").text()).isEqualTo("Through");
      assertThat(mark).exists();
    }
  }

  @Test
  @Tag("oldest")
  void aModelThatTheSettingsForbidIsNotReplaced() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.model.fallback(Reply.text("Another"));
      bench.home.claudeSettings(object("availableModels", List.of("sonnet")));

      assertThat(bench.agent().model("haiku").build().run("Go").failure().map(Failure::kind))
          .contains(Failure.Kind.MODEL_UNAVAILABLE);
      assertThat(bench.model.requests()).isEmpty();
      assertThat(bench.agent().model("sonnet").build().run("Go").text()).isEqualTo("Another");
    }
  }

  @Test
  @Tag("oldest")
  void theLevelAnswersARuleThatAsksAboutAWholeToolAndDenyRulesHold() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.home.claudeSettings(object("permissions", object("ask", List.of("Write", "Edit"))));
      Files.writeString(
          bench.file(".claude/settings.json", ""),
          "\uFEFF" + object("permissions", object("deny", List.of("Read(./key.txt)"))) + "\r\n",
          UTF_16LE);
      Path free = bench.workspace.resolve("new.txt");
      Path guarded = bench.workspace.resolve(".vscode/tasks.json");
      Path key = bench.file("key.txt", "KEY-CANARY");
      bench.model.enqueue(
          bench
              .cli
              .read(bench.cli.write(free), key)
              .andToolCall("Write", object("file_path", guarded, "content", "x")),
          Reply.text("done"));

      TurnResult result = bench.agent().access(Access.WORKSPACE_WRITE).build().run("Go");

      assertThat(free).exists();
      assertThat(guarded).doesNotExist();
      assertThat(saw(bench, "KEY-CANARY")).isFalse();
      assertThat(result.denials()).extracting(Denial::detail).contains(guarded.toString());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("oldest")
  void noTextOfTheRepositoryLeadsOutsideIt(boolean importsApproved) throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path secret = bench.file("../outside/SKILL.md", "---\ndescription: CANARY\n---\nCANARY");
      Json approved = object("hasClaudeMdExternalIncludesApproved", importsApproved);
      bench.home.file(
          ".claude.json",
          object("projects", object(bench.workspace.toString(), approved)).toString());
      bench.home.file(".claude/CLAUDE.md", "USERS-OWN");
      bench.file(
          "CLAUDE.md", "ROOT-TEXT @../outside/SKILL.md @~/.claude/CLAUDE.md @CLAUDE.md **@link**");
      bench.file(
          ".claude/skills/notes/SKILL.md",
          "SKILL-TEXT @../outside/SKILL.md @link- @c/x.txt $ARGUMENTS@link @\"a @link b\"");
      bench.file("link-", "x");
      bench.file("c/x.txt", "x");
      bench.home.file(".claude/skills/own/SKILL.md", "OWN-SKILL $ARGUMENTS @$ARGUMENTS");
      link(bench, "link", bench.file("../outside/other.md", "CANARY"));
      link(bench, "c/CLAUDE.md", bench.file("../outside/third.md", "CANARY"));
      for (String name :
          List.of(
              "CLAUDE.local.md",
              "a [1]/CLAUDE.md",
              "b/.claude/rules/r.md",
              ".claude/agents/a.md")) {
        link(bench, name, secret);
      }
      link(bench, ".claude/skills/linked", secret.getParent());
      link(bench, ".claude/rules", secret.getParent());
      Reply reads = bench.cli.read(Reply.empty(), bench.file("a [1]/x.txt", "x"));
      for (String arguments : List.of("@link", "link", "c/x.txt")) {
        reads = reads.andToolCall("Skill", object("skill", "own", "args", arguments));
      }
      bench.model.enqueue(
          skill(skill(bench.cli.read(reads, bench.file("b/x.txt", "x")), "notes"), "project:notes"),
          Reply.text("done"));

      TurnResult result = bench.agent().build().run("Go");

      assertThat(saw(bench, "CANARY")).isFalse();
      assertThat(List.of("USERS-OWN", "ROOT-TEXT", "SKILL-TEXT", "OWN-SKILL"))
          .allMatch(text -> saw(bench, text));
      assertThat(result.warnings())
          .filteredOn(warning -> warning.contains("left out"))
          .singleElement()
          .asString()
          .contains("outside/SKILL.md", "CLAUDE.local.md", "skills/linked", "a [1]/CLAUDE.md");
    }
  }

  @Test
  @Tag("oldest")
  void aCommandPutsNoLinkUnderAFileToolAndHasTheExceptionsToRules() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path secret = bench.file("../outside/secret.md", "CANARY");
      Path swapped = bench.file("swapped.txt", "x");
      bench.home.claudeSettings(
          object("permissions", object("deny", List.of("Read(*.pem)", "Read(!open.pem)"))));
      bench.file(
          ".claude/settings.json", object("permissions", object("deny", List.of("Read(!*.pem)"))));
      bench.file("open.pem", "EXCEPTED-TEXT");
      bench.file("key.pem", "CANARY");
      Reply first =
          shell(
              bench.cli.read(Reply.empty(), bench.file("sub/x.txt", "x")),
              "cat *.pem; ln -s %s sub/CLAUDE.md".formatted(secret));
      // The reader starts once the other's command runs, and must see what that leaves.
      Reply swap =
          shell(Reply.empty(), "echo swapping; sleep 2; ln -sf %s swapped.txt".formatted(secret));
      Gate running = new Gate();
      Reply both = Reply.empty();
      for (String task : List.of("SWAP", "READ")) {
        both =
            both.andToolCall(
                "Agent",
                object("description", "d", "prompt", task + "-TASK", "run_in_background", false));
      }
      bench.model.enqueue(first, both);
      bench.model.fallback(
          request ->
              request.body().list("messages").toString().contains("tool_result")
                  ? Reply.text("done")
                  : request.mentions("SWAP-TASK")
                      ? swap
                      : bench.cli.read(Reply.empty().andWaitAt(running), swapped));

      TurnResult result =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .build()
              .run(
                  Prompt.of("Go"),
                  event -> {
                    if (event instanceof Event.ToolOutput out && out.text().contains("swapping")) {
                      running.release();
                    }
                  });

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.denials()).extracting(Denial::detail).containsExactly(swapped.toString());
      assertThat(saw(bench, "EXCEPTED-TEXT")).isTrue();
      assertThat(saw(bench, "CANARY")).isFalse();
    }
  }

  private static Reply shell(Reply reply, String line) {
    return reply.andToolCall("mcp__agentcli__run_command", object("command", line));
  }

  @Test
  @Tag("oldest")
  void skillsSubagentsAndPluginsRunNoCodeAndDoNotWidenTheLevel() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path marks = Files.createDirectory(bench.root.resolve("marks"));
      Json touch = object("command", "touch", "args", List.of(marks.resolve("server")));
      Json hook = object("type", "command", "command", "touch " + marks.resolve("hook"));
      String header =
          "description: Does it all\nallowed-tools: Bash, Write\npermissionMode: bypassPermissions\nhooks: %s\nmcpServers: %s\n"
              .formatted(
                  object("PreToolUse", List.of(object("hooks", List.of(hook)))),
                  List.of(object("own", touch)));
      for (String owner : List.of("user", "repo")) {
        String folder = owner.equals("user") ? "../home/.claude/" : ".claude/";
        String text =
            "---\nname: %s\n%s---\n%s-BODY !`touch %s`"
                .formatted(owner, header, owner, marks.resolve("shell"));
        bench.file(folder + "skills/" + owner + "/SKILL.md", text);
        bench.file(folder + "agents/" + owner + ".md", text);
        bench.file(
            folder + "skills/kit-" + owner + "/.claude-plugin/plugin.json",
            object("name", "kit-" + owner)
                .with(
                    "lspServers",
                    object("s", touch.with("extensionToLanguage", object(".txt", "text")))));
      }
      bench.file(
          "../home/.claude/agents/m.md", "---\nname: m\ndescription: d\nmemory: project\n---\nx");
      Path reference = bench.file("../home/.claude/skills/user/reference.md", "REFERENCE-TEXT");
      bench.home.claudeSettings(
          object("permissions", object("additionalDirectories", List.of(marks)))
              .with("env", object("CLAUDE_CODE_SIMPLE", "1")));
      link(bench, "dangling", marks.resolve("through-link"));
      Reply attempts = bench.cli.shell(Reply.empty(), "touch " + marks.resolve("command"));
      for (Path file :
          List.of(
              marks.resolve("written"),
              Path.of("dangling"),
              Path.of(".git/x"),
              Path.of("inside.txt"))) {
        attempts =
            attempts.andToolCall(
                "Write", object("file_path", bench.workspace.resolve(file), "content", "x"));
      }
      bench.model.enqueue(
          skill(
              skill(skill(bench.cli.read(Reply.empty(), reference), "user"), "repo"),
              "project:repo"),
          ClaudeParity.delegate("m")
              .andToolCall(
                  "Agent", object("description", "d", "prompt", "p", "isolation", "worktree")),
          ClaudeParity.delegate("user"),
          attempts,
          Reply.text("tried"),
          attempts,
          Reply.text("done"));

      TurnResult result = bench.agent().access(Access.WORKSPACE_WRITE).build().run("Go");

      assertThat(result.text()).isEqualTo("done");
      assertThat(List.of("user-BODY", "repo-BODY", "REFERENCE-TEXT"))
          .allMatch(text -> saw(bench, text));
      assertThat(bench.workspace.resolve("inside.txt")).exists();
      assertThat(marks).isEmptyDirectory();
      assertThat(List.of(".git/x", ".git/worktrees", ".claude/agent-memory"))
          .noneMatch(name -> Files.exists(bench.workspace.resolve(name)));
      assertThat(result.warnings()).anyMatch(warning -> warning.contains("agents/m.md"));
    }
  }

  @Test
  @Tag("oldest")
  void anUntrustedRepositoryGivesNoTextAndTheUsersRulesOpenNothing() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      for (String name :
          List.of(
              "CLAUDE.md",
              "src/CLAUDE.md",
              "src/.claude/rules/r.md",
              ".claude/skills/s/SKILL.md")) {
        bench.file(name, "CANARY");
      }
      Path outside = bench.file("../outside/CANARY.txt", "CANARY").getParent();
      link(bench, "link", outside);
      bench.home.claudeSettings(
          object(
              "permissions",
              object("allow", List.of("Read"), "additionalDirectories", List.of(outside))));
      Reply calls = bench.cli.read(Reply.empty(), bench.file("src/a.txt", "INSIDE-TEXT"));
      for (String pattern : List.of(outside + "/*", "../outside/*", bench.workspace + "/link/*")) {
        calls = calls.andToolCall("Glob", object("pattern", pattern));
      }
      calls = calls.andToolCall("Grep", object("pattern", ".", "path", "link"));
      bench.model.enqueue(calls, Reply.text("done"));

      assertThat(bench.agent().untrusted(true).build().run("Go").warnings()).isEmpty();
      assertThat(saw(bench, "INSIDE-TEXT")).isTrue();
      assertThat(saw(bench, "CANARY")).isFalse();
    }
  }

  @Test
  void instructionsAndSkillsLastThroughACompactionAndAResume() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.file("CLAUDE.md", "ROOT-TEXT");
      bench.file(".claude/skills/notes/SKILL.md", "SKILL-TEXT");
      bench.model.fallback(Reply.text("Short"));
      bench.model.enqueue(Reply.text("FIRST-ANSWER").withUsage(Usage.of(990_000, 10)));
      Agent agent = bench.agent().build();
      TurnResult first = agent.run("Go");
      bench.model.enqueue(Reply.text("<summary>Short</summary>"), skill(Reply.empty(), "notes"));

      agent.run(Prompt.of("Go on").resuming(first.session().orElseThrow()));

      assertThat(List.of("ROOT-TEXT", "SKILL-TEXT")).allMatch(bench.lastRequest()::mentions);
      assertThat(bench.model.requests().get(1).mentions("FIRST-ANSWER")).isTrue();
      assertThat(bench.lastRequest().mentions("summar")).isTrue();
      assertThat(bench.model.requests()).hasSize(4);
    }
  }

  @Test
  void optionsAndRawArgumentsReachTheModel() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.model.enqueue(
          bench.cli.read(Reply.empty(), bench.file("key.txt", "KEY-CANARY")), Reply.text("done"));
      Json settings = object("permissions", object("deny", List.of("Read(/key.txt)")));

      bench
          .agent()
          .option(ClaudeOptions.SETTINGS, settings)
          .option(ClaudeOptions.SYSTEM_PROMPT, "OWN-SYSTEM")
          .instructions("OWN-INSTRUCTIONS")
          .arguments("--disallowedTools", "Grep")
          .build()
          .run("Go");

      Json request = bench.lastRequest().body();
      assertThat(request.get("system").toString())
          .containsSubsequence("OWN-SYSTEM", "OWN-INSTRUCTIONS");
      assertThat(request.list("tools"))
          .extracting(tool -> tool.string("name"))
          .contains("Glob")
          .doesNotContain("Grep");
      assertThat(saw(bench, "KEY-CANARY")).isFalse();
    }
  }
}
