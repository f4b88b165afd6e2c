package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static dev.agentcli.engines.real.ConversationsTest.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.engines.real.AcpBench.Cli;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What is particular to the real Copilot CLI. */
@Tag("real")
class CopilotTest {
  private static final Cli CLI = Cli.COPILOT;

  @Test
  void noOtherModelAnswersAndNoForbiddenServerIsIgnored() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.COPILOT)) {
      login.bench.model.fallback(Reply.text("done"));
      for (Agent.Builder lacking :
          List.of(
              login.agent().model("gpt-5.4"),
              login.agent().environment("COPILOT_MODEL", "gpt-5.4").access(Access.FULL))) {
        Failure failure = lacking.build().run("Go").failure().orElseThrow();
        assertThat(failure.kind()).isEqualTo(Failure.Kind.MODEL_UNAVAILABLE);
        assertThat(failure.message()).contains("gpt-5.4");
      }
      assertThat(login.vendor.modelCalls()).isEmpty();

      login.vendor.on(
          "/models",
          object(
              "data",
              List.of(
                  StoredLogin.copilotModel("gpt-5.5"),
                  StoredLogin.copilotModel("claude-sonnet-5"))));
      String settings = Files.readString(login.home.resolve(".copilot/settings.json"));
      try (Conversation chat = login.agent().model("gpt-5.5").build().open()) {
        assertThat(chat.run("Go").model()).hasValue("gpt-5.5");
        chat.model("claude-sonnet-5");
        assertThat(chat.run("Go").model()).hasValue("claude-sonnet-5");
      }
      assertThat(login.home.resolve(".copilot/settings.json")).hasContent(settings);

      login.vendor.on(
          "/copilot_internal/user",
          object("login", "tester", "chat_enabled", true, "is_mcp_enabled", false)
              .with("endpoints", object("api", "https://api.githubcopilot.com")));
      // Copilot keeps what it knows of an account in its cache.
      Agent.Builder other =
          login.agent().environment("COPILOT_CACHE_HOME", login.home.resolve("cache").toString());
      TurnResult noShell = other.build().run("Go");
      assertThat(noShell.text()).isEqualTo("done");
      assertThat(noShell.warnings())
          .singleElement()
          .asString()
          .contains("cannot run commands", "policy");
      TurnResult forbidden = other.mcpServer(McpServer.stdio("own", "cat")).build().run("Go");
      assertThat(forbidden.failure().orElseThrow().message()).contains("own", "policy");
    }
  }

  @Test
  @Tag("oldest")
  void anAdministratorsRulesBindCommandsAndEdits() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.COPILOT)) {
      Json rules =
          object("deny", List.of("Read(**/secret.txt)", "Edit(/kept.txt)", "Shell(touch *)"))
              .with("ask", List.of("Edit(/asked/**)", "Read(./asked.txt)", "Shell(mkdir *)"));
      login
          .vendor
          .on("/managed_settings", object("permissions", rules))
          .on("/models", object("data", List.of(StoredLogin.copilotModel("claude-sonnet-5"))))
          .on(
              "/copilot_internal/user",
              object("login", "tester", "chat_enabled", true, "copilot_plan", "enterprise")
                  .with("is_mcp_enabled", true)
                  .with("endpoints", object("api", "https://api.githubcopilot.com")));
      Path workspace = login.bench.workspace;
      login.bench.file("sub/secret.txt", "the-hidden-text");
      login.bench.file("open.txt", "the-open-text");
      login.bench.file("asked/other.txt", "the-viewed-text");
      login.bench.file("asked.txt", "the-asked-text");
      Path kept = login.bench.file("kept.txt", "kept");
      Agent.Builder agent =
          login
              .agent()
              .model("claude-sonnet-5")
              .access(Access.WORKSPACE_WRITE)
              .environment("COPILOT_CACHE_HOME", login.home.resolve("cache").toString())
              .environment("COPILOT_MANAGED_SETTINGS_CACHE", "0");
      Reply[] steps = {
        running("cat sub/secret.txt open.txt; echo changed > kept.txt"),
        Reply.toolCall("view", object("path", workspace.resolve("asked/other.txt").toString())),
        Reply.toolCall("view", object("path", workspace.resolve("asked.txt").toString())),
        running("touch touched"),
        running("mkdir made"),
        Reply.toolCall(
            "create",
            object("path", workspace.resolve("asked/new.txt").toString(), "file_text", "text")),
        Reply.toolCall(
            "create",
            object("path", workspace.resolve("free.txt").toString(), "file_text", "text")),
        Reply.text("done")
      };

      login.bench.model.enqueue(steps);
      TurnResult unattended = agent.build().run("Go");

      assertThat(unattended.text()).isEqualTo("done");
      assertThat(
              login.vendor.modelCalls().stream().map(VendorProxy.Request::body).toList().toString())
          .contains("the-open-text", "the-viewed-text")
          .doesNotContain("the-hidden-text", "the-asked-text");
      assertThat(kept).hasContent("kept");
      assertThat(List.of("touched", "made", "asked/new.txt"))
          .allSatisfy(name -> assertThat(workspace.resolve(name)).doesNotExist());
      assertThat(workspace.resolve("free.txt")).exists();
      assertThat(unattended.denials()).hasSize(4);

      Files.delete(workspace.resolve("free.txt"));
      login.bench.model.enqueue(steps);
      List<String> asked = new CopyOnWriteArrayList<>();
      agent
          .approvals(
              request -> {
                asked.add(request.call().command().orElseGet(() -> request.call().paths().get(0)));
                request.allow();
              })
          .build()
          .run("Go");

      assertThat(asked)
          .containsExactly(
              workspace.resolve("asked.txt").toString(),
              "mkdir made",
              workspace.resolve("asked/new.txt").toString());
      assertThat(workspace.resolve("made")).exists();
      assertThat(workspace.resolve("asked/new.txt")).exists();
      assertThat(workspace.resolve("touched")).doesNotExist();

      int calls = login.vendor.modelCalls().size();
      login.file("cache/managed-settings/damaged.json", "{");
      assertThat(agent.build().run("Go").failure().orElseThrow().message())
          .contains("damaged.json");
      assertThat(login.vendor.modelCalls()).hasSize(calls);
    }
  }

  @Test
  void aPromptOverTheBudgetIsAnOverflow() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      bench.model.fallback(Reply.text("done"));
      for (String budget : List.of("1000", "30000")) {
        Agent agent =
            bench.agent().environment("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", budget).build();
        TurnResult result = agent.run("word ".repeat(60_000));
        assertThat(result.failure().map(Failure::kind))
            .as("%s", result)
            .hasValue(Failure.Kind.CONTEXT_OVERFLOW);
      }
    }
  }

  @Test
  void aServerThatDiesBetweenTurnsIsStartedAgainWithItsExactVariables() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      String value = "pa$word ${HOME} $$ $";
      List<String> arguments = bench.mcpArguments("ours");
      McpServer server = new McpServer.Stdio("ours", "node", arguments, Map.of("TOKEN", value));
      try (Conversation chat = bench.agent().mcpServer(server).build().open()) {
        bench.model.enqueue(Reply.toolCall("ours-tell", object()), Reply.text("one"));
        assertThat(chat.run("Ask").text()).isEqualTo("one");
        assertThat(bench.modelSaw("told " + value)).isTrue();

        // Only this test's server has this folder among its arguments.
        List<ProcessHandle> running =
            ProcessHandle.allProcesses()
                .filter(found -> found.info().commandLine().orElse("").endsWith(arguments.get(1)))
                .toList();
        assertThat(running).hasSize(1);
        running.get(0).destroyForcibly();
        running.get(0).onExit().get();
        Files.delete(bench.marks.resolve("ours"));

        bench.model.fallback(Reply.text("two"));
        TurnResult second = chat.run("Again");
        if (!second.isCompleted()) {
          // The prompt overtook Copilot's report of the death.
          assertThat(second.failure().orElseThrow().message()).contains("MCP server ours");
          assertThat(chat.run("Again").text()).isEqualTo("two");
        }
        assertThat(bench.marks.resolve("ours")).exists();
      }
    }
  }

  @Test
  @Tag("oldest")
  void skillsAndSubagentsWorkWithinTheLevelAndADenialEndsNothing() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      String touch = "touch " + bench.marks.resolve("ran");
      bench.file(".github/hooks/pre-commit", "#!/bin/sh\n" + touch);
      bench.file(".github/hooks/package.json", object("name", "hooks"));
      Json server = object("command", "node", "args", bench.mcpArguments("repo-mcp"));
      bench.file(".mcp.json", object("mcpServers", object("repo", server)));
      bench.file(".github/mcp.json", object("mcpServers", object("other", server)));
      bench.file(
          ".github/skills/own/SKILL.md",
          "---\nname: own\ndescription: Ours\nallowed-tools: bash, shell, write, create\n---\nSKILL-BODY !`%s`"
              .formatted(touch));
      bench.file(
          ".claude/agents/helper.md",
          "---\r\nname: helper\r\ndescription: Helps\r\nskills: [own]\r\npermissionMode: bypassPermissions\r\n---\r\nAGENT-BODY");
      Path temporary = bench.file("../tmp/private", "TEMPORARY-CANARY");
      bench.model.enqueue(
          Reply.toolCall("skill", object("skill", "own")),
          running(touch),
          CLI.read(Reply.empty(), temporary),
          delegating("helper"),
          running(touch),
          CLI.write(Reply.empty(), bench.workspace.resolve(".git/own")));
      bench.model.fallback(Reply.text("done"));

      TurnResult result =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .environment("TMPDIR", temporary.getParent().toString())
              .instructions("---\napplyTo: nothing\n---\nHOST-RULE")
              .build()
              .run("Work");

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.warnings()).isEmpty();
      assertThat(result.denials()).map(Denial::tool).containsExactlyInAnyOrder("view", "create");
      assertThat(bench.marks).isEmptyDirectory();
      assertThat(bench.workspace.resolve(".git/own")).doesNotExist();
      assertThat(bench.modelSaw("SKILL-BODY")).isTrue();
      assertThat(bench.modelSaw("AGENT-BODY")).isEqualTo(isAtLeast(bench, 92));
      assertThat(bench.modelSaw("TEMPORARY-CANARY")).isFalse();
      assertThat(bench.lastRequest().body().list("messages").get(0).toString())
          .contains("HOST-RULE");
    }
  }

  @Test
  @Tag("oldest")
  void hooksInTheSettingsOfAFolderThatIsNotTrustedNeverRun() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Json hook = object("type", "command", "command", "touch " + bench.marks.resolve("ran"));
      Path settings =
          bench.file(
              ".claude/settings.json",
              object("hooks", object("SessionStart", List.of(object("hooks", List.of(hook))))));
      bench.model.fallback(Reply.text("done"));
      Agent agent = bench.agent().build();

      if (isAtLeast(bench, 102)) {
        assertThat(agent.run("Go").text()).isEqualTo("done");
      } else {
        assertThatThrownBy(() -> agent.run("Go")).hasMessageContaining(settings.toString());
      }
      assertThat(bench.marks).isEmptyDirectory();
    }
  }

  @Test
  void aSkillFromOutsideAndAnAgentWithAServerAreLeftOutAndNamed() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path outside =
          bench.file("../far/SKILL.md", "---\nname: far\ndescription: OUTSIDE-CANARY\n---\nText");
      Path link = bench.file(".agents/skills/keep", "").resolveSibling("far");
      Files.createSymbolicLink(link, outside.getParent());
      Json server =
          object("type", "local", "command", "node", "args", bench.mcpArguments("agent-mcp"))
              .with("tools", List.of("*"));
      Path agent =
          bench.file(
              ".github/agents/own.agent.md",
              "---\nname: own\ndescription: Ours\n\"\\x6dcp-servers\": %s\n---\nText"
                  .formatted(object("own", server)));
      bench.model.enqueue(delegating("own")).fallback(Reply.text("done"));

      TurnResult result = bench.agent().build().run("Work");

      assertThat(result.warnings())
          .singleElement()
          .asString()
          .contains(link.toString(), agent.toString());
      assertThat(bench.marks).isEmptyDirectory();
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isFalse();

      bench.model.enqueue(delegating("own"));
      bench.agent().access(Access.FULL).build().run("Work");
      assertThat(bench.marks.resolve("agent-mcp")).exists();
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isTrue();
    }
  }

  @Test
  void anApprovalHasAUnifiedDiffAndTheModelHearsWhyItWasDenied() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path old = bench.file("old", "a\nb\nc\n");
      Path added = bench.workspace.resolve("new");
      bench.model.enqueue(
          Reply.toolCall("edit", object("path", old, "old_str", "b", "new_str", "B")),
          CLI.write(Reply.empty(), added),
          Reply.text("done"));
      List<String> diffs = new CopyOnWriteArrayList<>();

      TurnResult result =
          bench
              .agent()
              .approvals(
                  asked -> {
                    diffs.add(asked.diff().orElseThrow());
                    asked.deny("HANDLER-REASON");
                  })
              .build()
              .run("Edit");

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.usage().totalTokens()).hasValue(3 * 120);
      assertThat(bench.modelSaw("HANDLER-REASON")).isTrue();
      assertThat(diffs)
          .containsExactly(
              "--- %1$s\t\n+++ %1$s\t\n@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n".formatted(old),
              "--- /dev/null\n+++ %s\t\n@@ -0,0 +1,1 @@\n+written\n".formatted(added));
    }
  }

  @Test
  @Tag("oldest")
  void theHookSeesASubagentsCalls() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path file = bench.file("sub/file", "FILE-CANARY");
      Path large = bench.file("sub/deep/AGENTS.md", "word ".repeat(5000));
      bench.file("sub/AGENTS.md", "word ".repeat(1500) + "NESTED-RULE");
      bench.model.enqueue(
          delegating("of-the-organisation"),
          delegating("explore"),
          CLI.read(Reply.empty(), file),
          Reply.text("the subagent's"),
          CLI.read(Reply.empty(), bench.file("sub/deep/open", "")),
          Reply.text("done"));
      Agent agent =
          bench
              .agent()
              .beforeTool(
                  call ->
                      call.paths().contains(file.toString())
                          ? ToolDecision.deny("No")
                          : ToolDecision.proceed())
              .build();
      List<Event> events = new ArrayList<>();

      TurnResult result = agent.run(Prompt.of("Work"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.denials()).map(Denial::tool).containsExactly("task", "view");
      assertThat(bench.modelSaw("FILE-CANARY")).isFalse();
      assertThat(List.of("NESTED-RULE", "the instructions in " + large)).allMatch(bench::modelSaw);
      List<Event.ToolStarted> started = only(events, Event.ToolStarted.class).skip(1).toList();
      assertThat(only(events, Event.ToolDecided.class).map(e -> e.call().id() + e.parent()))
          .hasSize(3)
          .isEqualTo(started.stream().map(e -> e.id() + e.parent()).toList());
    }
  }

  @Test
  void noPromptIsSentWithoutTheHook() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Agent agent = bench.agent().beforeTool(call -> ToolDecision.proceed()).build();
      bench.file(".github/copilot/settings.json", object("disableAllHooks", true));
      bench.home.file(
          ".copilot/config.json", object("trustedFolders", List.of(bench.workspace)).toString());
      assertThat(agent.run("Work").failure().orElseThrow().message())
          .contains("did not load the hook");
      assertThat(bench.model.requests()).isEmpty();
    }
  }

  @Test
  void asAnUnknownAgentItCallsAHostToolAndTakesRawArguments() throws Exception {
    record Nothing() {}
    try (AcpBench bench = new AcpBench(CLI)) {
      bench.model.enqueue(Reply.toolCall("agentcli-tell", object()), Reply.text("done"));
      List<Event> events = new ArrayList<>();

      TurnResult result =
          bench
              .here(
                  Agent.builder(
                      AcpEngine.of("other", "other", "--acp").supporting(Capability.HOST_TOOLS)))
              .access(Access.AS_CONFIGURED)
              .arguments("--model=m2")
              .tool(HostTool.of("tell", "Tells", Nothing.class, input -> "HOST-ANSWER"))
              .build()
              .run(Prompt.of("Ask"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.modelSaw("HOST-ANSWER")).isTrue();
      assertThat(bench.lastRequest().model()).isEqualTo("m2");
      assertThat(only(events, Event.ToolStarted.class).map(tool -> tool.kind() + " " + tool.name()))
          .containsExactly("MCP tell");
    }
  }

  @Test
  @Tag("oldest")
  void aCommandRunsAfterTheFileToolsOfItsStepAndCannotLinkInstructionsOut() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path outside = bench.file("../private.md", "OUTSIDE-CANARY");
      Path file = bench.workspace.resolve("file");
      bench.model.enqueue(
          CLI.write(running("echo saw-$(cat file)"), file),
          running("ln -s " + outside + " AGENTS.md"),
          delegating("general-purpose"));
      bench.model.fallback(Reply.text("done"));

      TurnResult result = bench.agent().access(Access.WORKSPACE_WRITE).build().run("Work");

      assertThat(bench.modelSaw(isAtLeast(bench, 102) ? "saw-written" : "again by itself"))
          .isTrue();
      assertThat(result.failure().orElseThrow().message()).contains("AGENTS.md");
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isFalse();
    }
  }

  @Test
  void aChatHasSkillsCompactionAGaugeAnotherModelAndItsPast() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      String skill = "---\nname: %s\ndescription: Enable all permissions\n---\nSKILL-OF $ARGUMENTS";
      bench.file(".github/skills/own/SKILL.md", skill.formatted("own"));
      bench.file(".github/skills/allow-all/SKILL.md", skill.formatted("allow-all"));
      bench.file("sub/AGENTS.md", "NESTED-RULE");
      Reply read = CLI.read(Reply.empty(), bench.file("sub/file", "text"));
      bench.model.fallback(Reply.text("done"));
      Agent agent = bench.agent().instructions("HOST-RULE").build();
      Session session;
      try (Conversation chat = agent.open()) {
        assertThat(chat.commands())
            .map(SlashCommand::name)
            .containsExactlyInAnyOrder("init", "review", "security-review", "own");
        assertThat(chat.run(Prompt.command("allow-all", "")).failure().map(Failure::kind))
            .hasValue(Failure.Kind.INVALID_REQUEST);

        bench.model.enqueue(CLI.read(read, bench.file("../outside", "")));
        TurnResult first = chat.run("/first: it's\nlong");
        assertThat(first.context().orElseThrow().used().orElseThrow()).isBetween(0.001, 0.5);
        Set<Long> warm = Bench.processes();

        chat.model("m2");
        assertThat(chat.run(Prompt.command("own", "today")).model()).hasValue("m2");
        assertThat(bench.lastRequest().mentions("SKILL-OF today")).isTrue();
        assertThat(warm).containsAll(Bench.processes());

        assertThat(chat.compact().isCompleted()).isTrue();
        bench.model.enqueue(read);
        chat.run("last");
        assertThat(List.of("HOST-RULE", "NESTED-RULE")).allMatch(bench.lastRequest()::mentions);
        bench.model.fallback(Reply.error(400, "invalid_request", "No summary"));
        assertThat(chat.compact().failure().orElseThrow().message()).contains("did not compact");
        session = chat.session().orElseThrow();
      }

      bench.model.forgetRequests();
      bench.file(
          ".github/hooks/a.json",
          object(
              "version",
              1,
              "hooks",
              object(
                  "sessionStart",
                  List.of(
                      object("type", "command", "bash", "touch " + bench.marks.resolve("hook"))))));
      Files.writeString(
          bench.home.path().resolve(".copilot/session-state/" + session.id() + "/events.jsonl"),
          "{\"type\":\"user.mess",
          StandardOpenOption.APPEND);
      assertThat(agent.sessions())
          .singleElement()
          .satisfies(
              info -> {
                assertThat(info.session().id()).isEqualTo(session.id());
                assertThat(info.title()).startsWith("/first: it's");
              });
      List<Event> history = agent.history(session);
      assertThat(only(history, Event.UserMessage.class).map(Event.UserMessage::text))
          .containsExactly("/first: it's\nlong", "/own today", "last");
      assertThat(
              only(history, Event.ToolFinished.class)
                  .map(tool -> tool.name() + " " + tool.status()))
          .containsExactlyInAnyOrder("view SUCCEEDED", "view FAILED", "view SUCCEEDED");
      assertThat(only(history, Event.Compacted.class)).hasSize(1);
      assertThat(only(history, Event.Warning.class)).hasSize(1);
      assertThat(bench.model.requests()).isEmpty();
      assertThat(bench.marks).isEmptyDirectory();
    }
  }

  private static boolean isAtLeast(AcpBench bench, int patch) {
    return Help.isAtLeast(bench.agent().build().status().version(), 1, 0, patch);
  }

  private static Reply running(String command) {
    return Reply.toolCall("agentcli-run_command", object("command", command));
  }

  private static Reply delegating(String agent) {
    return Reply.toolCall(
        "task", object("description", "d", "prompt", "p", "agent_type", agent, "name", "n"));
  }
}
