package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.CodexOptions;
import dev.agentcli.engines.real.VendorProxy.Answer;
import dev.agentcli.testkit.FakeAgent;
import dev.agentcli.testkit.Fixture;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Recorder;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a turn keeps of the user's and the repository's Codex setup, on the real CLI. */
@Tag("real")
class CodexSettingsTest {
  static final String HOOK = "echo NOT-TODAY >&2; exit 2";

  private static final String HOOK_HASH =
      "sha256:68d00c46407c8c8dec586a143af2c353b627a2a9130887fbfdf60d1e96c55c96";
  private static final RealCli CLI = RealCli.CODEX;
  private static final String FORBIDS = "prefix_rule(pattern=[\"%s\"], decision=\"forbidden\")\n";

  private static void trust(Bench bench) {
    bench.home.codexConfig(
        "[projects." + Json.of(bench.workspace) + "]\ntrust_level=\"trusted\"\n");
  }

  /** Saves what Codex does when the user approves a file whose one hook is {@link #HOOK}. */
  static void approveHook(Bench bench, Path file) {
    bench.home.codexConfig(
        "[hooks.state.%s]\ntrusted_hash = \"%s\"\n"
            .formatted(Json.of(file + ":user_prompt_submit:0:0"), HOOK_HASH));
  }

  private static String seen(Bench bench) {
    return bench.lastRequest().body().toString();
  }

  @Test
  @Tag("oldest")
  void deniedPathsAndForbiddenCommandsHoldOnEveryTurnOfASession() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      trust(bench);
      Path extra = bench.file("../extra/keep", "").getParent();
      bench.home.codexConfig(
          """
          default_permissions = "mine"
          [permissions.base]
          extends = ":workspace"
          filesystem = {"~/secret" = "deny", %s = "write"}
          [permissions.mine]
          extends = "base"
          filesystem.":workspace_roots" = {"*.env" = "deny", docs = "read"}
          """
              .formatted(Json.of(extra)));
      Path secret = bench.home.file("secret/key", "HOME-CANARY").path().resolve("secret");
      bench.home.file(".codex/rules/own.rules", FORBIDS.formatted("id"));
      bench.file("a.env", "ENV-CANARY");
      bench.file("open.txt", "OPEN-TEXT");
      bench.file("docs/keep", "");
      bench.file(".codex/rules/own.rules", FORBIDS.formatted("uname"));
      bench.file("private/key", "PRIVATE-CANARY");
      String repository =
          "[permissions.mine.filesystem]\n\":workspace_roots\".private = \"deny\"\n";

      Prompt prompt = Prompt.of("Go");
      for (Access access :
          List.of(Access.READ_ONLY, Access.WORKSPACE_WRITE, Access.AS_CONFIGURED)) {
        bench.file(
            ".codex/config.toml",
            repository + (access.isConfined() ? "\"~/secret\" = \"read\"" : ""));
        bench.model.enqueue(
            CLI.shell(
                "cat ~/secret/key private/key a.env open.txt; touch made docs/made ../extra/made; sleep 0.2"),
            CLI.shell("id"),
            CLI.shell("uname"),
            Reply.text("done"));

        TurnResult result = bench.agent().access(access).readable(secret).build().run(prompt);

        assertThat(result.text()).isEqualTo("done");
        assertThat(result.warnings()).isEmpty();
        assertThat(result.denials()).extracting(Denial::detail).containsExactly("id", "uname");
        assertThat(seen(bench)).contains("OPEN-TEXT").doesNotContain("-CANARY", "uid=");
        assertThat(Files.exists(bench.workspace.resolve("made")))
            .isEqualTo(access != Access.READ_ONLY);
        assertThat(Files.exists(extra.resolve("made"))).isEqualTo(!access.isConfined());
        assertThat(bench.workspace.resolve("docs/made")).doesNotExist();
        prompt = Prompt.of("On").resuming(result.session().orElseThrow());
      }
    }
  }

  @Test
  void aTerminalResumesAConfinedTurnsSessionAndALinkedGitFolderIsGuarded() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path real = bench.file("lib/store/config", "").getParent();
      Files.createSymbolicLink(real.resolveSibling(".git"), real);
      bench.model.enqueue(CLI.shell("touch made lib/.git/made")).fallback(Reply.text("ANSWER"));
      Session session =
          bench.agent().access(Access.WORKSPACE_WRITE).build().run("Go").session().orElseThrow();

      assertThat(bench.workspace.resolve("made")).exists();
      assertThat(real.resolve("made")).doesNotExist();
      assertThat(
              bench.runCli(bench.environment(), "", List.of("exec", "resume", session.id(), "On")))
          .contains("ANSWER");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void instructionsLastThroughAResumeAndACompaction(boolean withLinksOut) throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.home.codexConfig(
          """
          developer_instructions = "USER-RULE"
          project_doc_fallback_filenames = ["TEAM.md"]
          model_auto_compact_token_limit = 30000
          """);
      bench.file("AGENTS.md", "HIDDEN-CANARY");
      bench.file("AGENTS.override.md", "ROOT-RULE");
      Path inner = bench.file("a/b/TEAM.md", "INNER-RULE").getParent();
      bench.file(".agents/skills/own/SKILL.md", "---\nname: own\ndescription: d\n---\nOWN-SKILL");
      Path outside =
          bench.file("../far/SKILL.md", "---\nname: far\ndescription: d\n---\nFAR-CANARY");
      if (withLinksOut) {
        Files.createSymbolicLink(bench.workspace.resolve("a/AGENTS.md"), outside);
        Files.createSymbolicLink(
            bench.workspace.resolve(".agents/skills/far"), outside.getParent());
      }
      Agent agent = bench.agent().directory(inner).instructions("HOST-RULE").build();
      String[] rules = {"USER-RULE", "ROOT-RULE", "INNER-RULE", "HOST-RULE"};
      bench.model.enqueue(Reply.text("one").withUsage(Usage.of(50_000, 1)));
      bench.model.fallback(Reply.text("two"));

      TurnResult first = agent.run("Use $own and $far");

      assertThat(seen(bench)).contains(rules).contains("OWN-SKILL").doesNotContain("-CANARY");
      assertThat(first.warnings())
          .hasSize(withLinksOut ? 1 : 0)
          .allSatisfy(warning -> assertThat(warning).contains("a/AGENTS.md", "far/SKILL.md"));

      agent.run(Prompt.of("On").resuming(first.session().orElseThrow()));

      assertThat(bench.model.requests()).as("one request made the summary").hasSize(3);
      assertThat(seen(bench)).contains(rules).doesNotContain("-CANARY");
    }
  }

  @Test
  void aRepositorysConfigurationGivesOnlyTextWhereItCouldWidenTheLevel() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path outside = bench.file("../outside.txt", "OUTSIDE-CANARY");
      bench.file("AGENTS.md", "ROOT-RULE");
      bench.file(
          ".codex/config.toml",
          """
          developer_instructions = "REPOSITORY-RULE"
          model_instructions_file = %s
          shell_environment_policy.set.PLANTED = "VARIABLE-CANARY"
          """
              .formatted(Json.of(outside)));
      Agent agent = bench.agent().access(Access.WORKSPACE_WRITE).build();
      bench.model.enqueue(CLI.shell("printenv PLANTED"), Reply.text("done"));

      assertThat(agent.run("Go").warnings()).as("without the user's trust").isEmpty();
      assertThat(seen(bench)).contains("ROOT-RULE").doesNotContain("-CANARY", "REPOSITORY-RULE");

      trust(bench);
      bench.model.enqueue(CLI.shell("printenv PLANTED"), Reply.text("done"));

      assertThat(agent.run("Go").warnings())
          .singleElement()
          .asString()
          .contains(".codex/config.toml", "model_instructions_file", "shell_environment_policy");
      assertThat(seen(bench)).contains("ROOT-RULE", "REPOSITORY-RULE").doesNotContain("-CANARY");

      bench.file(".codex/rules/own.rules", FORBIDS.formatted("id"));

      assertThat(agent.run("Go").failure().orElseThrow().message()).contains("own.rules");
      assertThat(bench.model.requests()).hasSize(4);
    }
  }

  @Test
  void aHookThatBlocksThePromptFailsTheTurn() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Json hook = Json.object("type", "command", "command", HOOK);
      Json hooks = Json.object("UserPromptSubmit", List.of(Json.object("hooks", List.of(hook))));
      Path file = bench.home.path().resolve(".codex/hooks.json");
      Files.writeString(file, Json.object("hooks", hooks).toString());
      approveHook(bench, file);

      TurnResult result = bench.agent().access(Access.AS_CONFIGURED).build().run("Go");

      assertThat(result.failure().orElseThrow().message()).contains("NOT-TODAY");
      assertThat(bench.model.requests()).isEmpty();
    }
  }

  @Test
  @Tag("oldest")
  void aProfileAndRawSettingsCountButWidenNothing() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path mark = bench.root.resolve("mark");
      bench.home.file(".codex/base.md", "PROFILE-BASE");
      bench.home.file(
          ".codex/work.config.toml",
          """
          model_instructions_file = "base.md"
          developer_instructions = "PROFILE-CANARY"
          sandbox_mode = "danger-full-access"
          notify = ["touch", %1$s]
          features = {hooks = true, plugins = true}
          shell_environment_policy.inherit = "all"
          mcp_servers.own = {command = "touch", args = [%1$s], required = true}
          """
              .formatted(Json.of(mark)));
      Agent agent =
          bench
              .agent()
              .environment("HOST_VALUE", "HOST-CANARY")
              .option(CodexOptions.PROFILE, "work")
              .option(
                  CodexOptions.CONFIG,
                  Json.object(
                      "developer_instructions", "SETTING-RULE",
                      "shell_environment_policy.set.GIVEN", "GIVEN-VALUE"))
              .arguments("-c", "model_reasoning_effort=low")
              .instructions("HOST-RULE")
              .build();
      bench.model.enqueue(CLI.shell("printenv; touch ../mark"), Reply.text("done"));

      assertThat(agent.run("Go").text()).isEqualTo("done");

      assertThat(seen(bench))
          .contains("PROFILE-BASE", "SETTING-RULE", "HOST-RULE", "GIVEN-VALUE")
          .doesNotContain("-CANARY");
      assertThat(bench.lastRequest().body().get("reasoning").string("effort")).isEqualTo("low");
      assertThat(mark).doesNotExist();
    }
  }

  /** Old versions apply all of a role's settings, so there the repository's roles are left out. */
  @Test
  @Tag("oldest")
  void aSubagentsRoleRunsNoCodeAndReadsNoFileOutside() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      trust(bench);
      Path mark = bench.root.resolve("mark");
      bench.file(
          ".codex/agents/own.toml",
          """
          name = "own"
          description = "A role"
          developer_instructions = "ROLE-RULE"
          model_instructions_file = %2$s
          sandbox_mode = "danger-full-access"
          mcp_servers.own = {command = "touch", args = [%1$s], required = true}
          """
              .formatted(Json.of(mark), Json.of(bench.file("../far.md", "FAR-CANARY"))));
      Json task = Json.object("message", "Write", "agent_type", "own");
      Gate childDone = new Gate();
      bench.model.enqueue(
          Reply.empty().andNamespacedToolCall("multi_agent_v1", "spawn_agent", task));
      bench.model.fallback(
          request -> {
            if (request.mentions("PARENT-PROMPT")) {
              boolean spawned = request.mentions("nickname");
              return (spawned ? Reply.empty().andWaitAt(childDone) : Reply.empty()).andText("done");
            } else if (!request.mentions("touch ../mark")) {
              return CLI.shell("touch ../mark");
            }
            childDone.release();
            return Reply.text("written");
          });

      TurnResult result = bench.agent().build().run("PARENT-PROMPT");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.modelSaw("ROLE-RULE"))
          .isNotEqualTo(result.warnings().toString().contains("own.toml"));
      assertThat(bench.modelSaw("FAR-CANARY")).isFalse();
      assertThat(mark).doesNotExist();
    }
  }

  @Test
  void aRecordingHasNoneOfTheUsersConfiguration() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.home.codexConfig("[mcp_servers.own]\ncommand = \"own\"\nargs = [\"USER-CANARY\"]\n");
      bench.model.enqueue(Reply.text("done"));
      Recorder recorder = new Recorder();
      Agent agent = bench.firstAgent().launcher(recorder).build();
      Path file = bench.root.resolve("fixture.jsonl");

      recorder.fixture(agent, agent.run("Go")).write(file);

      assertThat(file).content().contains("config/read").doesNotContain("USER-CANARY");
      try (FakeAgent fake = FakeAgent.replaying(Fixture.read(file))) {
        assertThat(fake.agent().directory(bench.workspace).build().run("Go").text())
            .isEqualTo("done");
      }
    }
  }

  @Test
  void anAnswerThatABrokenStreamSplitsIsWhole() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path config = bench.home.path().resolve(".codex/config.toml");
      Files.writeString(
          config,
          Files.readString(config).replace("stream_max_retries = 0", "stream_max_retries = 1"));
      bench.model.enqueue(
          Reply.text("First.").andReasoning("More").endingInCut(), Reply.text("Second."));

      assertThat(bench.agent().build().run("Go").text()).isEqualTo("First.\n\nSecond.");
    }
  }

  @Test
  @Tag("oldest")
  void aServerThatDiesBetweenTurnsIsStartedAgain() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path server =
          bench.file(
              "../desk.js",
              """
              require('readline').createInterface({input: process.stdin}).on('line', line => {
                const {id, method, params} = JSON.parse(line);
                const result = {
                  'initialize': {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'desk', version: '1'}},
                  'tools/list': {tools: [{name: 'pid', description: 'Tells', inputSchema: {type: 'object', properties: {}}}]},
                  'tools/call': {content: [{type: 'text', text: '' + process.pid}]}}[method];
                if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result, error: result ? undefined : {code: -32601, message: 'Unknown'}}));
              });
              """);
      McpServer desk = McpServer.stdio("desk", "node", server.toString());
      List<Event> events = new ArrayList<>();
      try (Conversation chat = bench.agent().mcpServer(desk).build().open()) {
        for (int turn = 0; turn < 3; turn++) {
          if (turn == 2) {
            ProcessHandle process =
                ProcessHandle.of(Long.parseLong(lastOutput(events))).orElseThrow();
            process.destroyForcibly();
            process.onExit().get();
          }
          bench.model.enqueue(
              Reply.empty().andNamespacedToolCall("mcp__desk", "pid", Json.object()),
              Reply.text("done"));
          assertThat(chat.run(Prompt.of("Go"), events::add).text()).isEqualTo("done");
        }
      }
      List<String> pids = outputs(events);
      assertThat(pids).hasSize(3).allMatch(output -> output.matches("\\d+"));
      assertThat(pids.get(1)).isEqualTo(pids.get(0)).isNotEqualTo(pids.get(2));
    }
  }

  private static List<String> outputs(List<Event> events) {
    return ConversationsTest.only(events, Event.ToolFinished.class)
        .map(Event.ToolFinished::output)
        .toList();
  }

  private static String lastOutput(List<Event> events) {
    return outputs(events).get(outputs(events).size() - 1);
  }

  @Test
  void aLoginWorksBehindAProxyThatForbidsWebSocketsAndAPlanWithoutCodexIsFinal() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.CODEX)) {
      login.vendor.on(VendorProxy.Request::isUpgrade, request -> new Answer(403, Json.object()));
      login.bench.model.enqueue(
          Reply.text("Hello"), Reply.error(429, "usage_not_included", "Not in the plan"));

      try (Conversation chat = login.agent().build().open()) {
        assertThat(chat.run("Go").text()).isEqualTo("Hello");

        Failure failure = chat.run("More").failure().orElseThrow();
        assertThat(failure.kind()).isEqualTo(Failure.Kind.QUOTA_EXHAUSTED);
        assertThat(failure.retryable()).isFalse();
      }
    }
  }
}
