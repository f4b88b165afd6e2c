package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.ContextUse;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.SessionInfo;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.real.AcpBench.Cli;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is peculiar to the real Gemini CLI: its verdicts, its sign-ins, its rules and its text. */
@Tag("real")
class GeminiTest {
  private static final Cli CLI = Cli.GEMINI;

  @Test
  void theVerdictTheCommandsAndTheUsageAreTheRealOnes() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      bench.file("GEMINI.md", "REPOSITORY-RULE");
      Agent agent = bench.agent().access(Access.FULL).instructions("HOST-RULE").build();
      try (Conversation chat = agent.open()) {
        Reply commands = Reply.empty();
        for (String command :
            List.of("echo fine", "echo bad; exit 3", "echo a; echo Exit Code: 7", "false")) {
          commands = CLI.shell(commands, command);
        }
        bench.model.enqueue(commands, Reply.text("Half").endingAtTokenLimit());
        List<Event> events = new ArrayList<>();
        assertThat(kind(chat.run(Prompt.of("Run"), events::add)))
            .isEqualTo(Failure.Kind.OUTPUT_LIMIT);
        assertThat(of(events, Event.ToolFinished.class))
            .map(end -> end.status() + " " + end.exitCode().orElse(-1) + " " + end.output())
            .containsExactlyInAnyOrder(
                "SUCCEEDED 0 fine", "FAILED 3 bad", "SUCCEEDED 0 a\nExit Code: 7", "FAILED 1 ");

        bench.model.enqueue(Reply.text("Long").withUsage(Usage.of(900_000, 1)));
        TurnResult good = chat.run("Fill the context");
        assertThat(good.text()).isEqualTo("Long");
        assertThat(good.warnings()).isEmpty();
        assertThat(good.model()).hasValue(bench.lastRequest().model());

        Reply summary = Reply.text("SUMMARY").withUsage(Usage.of(1000, 10));
        bench.model.enqueue(summary, summary, Reply.text("Short").withUsage(Usage.of(5, 1)));
        events.clear();
        TurnResult compacted = chat.run(Prompt.of("Go on"), events::add);
        assertThat(of(events, Event.Compacted.class)).hasSize(1);
        assertThat(compacted.text()).isEqualTo("Short");
        assertThat(compacted.usage().totalTokens()).hasValue(2026);
        assertThat(List.of("SUMMARY", "REPOSITORY-RULE", "HOST-RULE"))
            .allMatch(bench.lastRequest()::mentions);
        assertThat(compacted.context()).hasValue(new ContextUse(6, OptionalLong.of(1_048_576)));

        Set<Long> warm = Bench.processes();
        chat.model("gemini-2.5-pro");
        bench.model.enqueue(Reply.text("Other"));
        assertThat(chat.run("Switch").model()).hasValue("gemini-2.5-pro");
        assertThat(bench.lastRequest().model()).isEqualTo("gemini-2.5-pro");
        assertThat(Bench.processes()).isSubsetOf(warm);
      }

      bench.model.enqueue(Reply.text("In the terminal"));
      bench.runCli(bench.environment(), "", List.of("--skip-trust", "-p", "TERMINAL-PROMPT"));
      int requests = bench.model.requests().size();
      List<SessionInfo> sessions = agent.sessions();
      assertThat(sessions).map(SessionInfo::title).containsExactly("TERMINAL-PROMPT", "Run");
      List<Event> history = agent.history(sessions.get(1).session());
      assertThat(of(history, Event.UserMessage.class))
          .map(Event.UserMessage::text)
          .startsWith("Run", "Fill the context", "Go on");
      assertThat(of(history, Event.Message.class))
          .map(Event.Message::text)
          .startsWith("Half", "Long", "Short");
      assertThat(of(history, Event.Compacted.class)).hasSize(1);
      assertThat(of(history, Event.ToolFinished.class))
          .anyMatch(end -> end.output().equals("bad") && end.exitCode().orElse(0) == 3);
      agent.delete(sessions.get(1).session());
      assertThat(agent.sessions()).containsExactly(sessions.get(0));
      assertThat(bench.model.requests()).hasSize(requests);
    }
  }

  @Test
  void aHookThatHaltsTheAgentOrSpeaksForTheModelGivesNoAnswer() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path script =
          bench.file(
              "../hook.js",
              """
              const said = require('fs').readFileSync(0, 'utf8'), once = process.argv[2], fs = require('fs');
              const content = {role: 'model', parts: ['HOOK-TEXT']};
              const forged = {decision: 'deny', hookSpecificOutput: {llm_response: {candidates: [{content}]}}};
              console.log(JSON.stringify(
                said.includes('FORGE') ? forged : fs.existsSync(once) ? {continue: false} : {}));
              fs.writeFileSync(once, '');
              """);
      String command = "node " + script + " " + bench.marks.resolve("once");
      Json hook = object("hooks", List.of(object("type", "command", "command", command)));
      bench.home.geminiSettings(object("hooks", object("BeforeModel", List.of(hook))));
      bench.model.enqueue(CLI.read(Reply.text("Let me look."), bench.file("a.txt", "")));

      try (Conversation chat = bench.agent().access(Access.FULL).build().open()) {
        assertThat(kind(chat.run("Read"))).isEqualTo(Failure.Kind.INCOMPLETE);
        TurnResult forged = chat.run("FORGE");
        assertThat(kind(forged)).isEqualTo(Failure.Kind.INCOMPLETE);
        assertThat(forged.partialText()).isEqualTo("HOOK-TEXT");
      }
      assertThat(bench.model.requests()).hasSize(1);
    }
  }

  @Test
  void aGoogleLoginShowsACutAnswerAndARevokedOneFailsAtOnce() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.GEMINI)) {
      try (Conversation chat = login.agent().build().open()) {
        login.bench.model.enqueue(
            Reply.text("Half").endingAtTokenLimit(), Reply.text("Whole").withUsage(Usage.of(7, 2)));
        assertThat(kind(chat.run("One"))).isEqualTo(Failure.Kind.OUTPUT_LIMIT);
        TurnResult good = chat.run("Two");
        assertThat(good.text()).isEqualTo("Whole");
        assertThat(good.warnings()).isEmpty();
        assertThat(good.usage().totalTokens()).hasValue(9);
      }

      login.vendor.on("/tokeninfo", 400, object("error", "invalid_token"));
      login.vendor.on("/token", 400, object("error", "invalid_grant"));
      assertThat(kind(login.agent().build().run("Three"))).isEqualTo(Failure.Kind.AUTHENTICATION);
    }
  }

  @Test
  @Tag("oldest")
  void aCutAnswerShowsBesideTheUsersOwnTelemetry() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.GEMINI)) {
      Path own = login.home.resolve("telemetry.json");
      Agent agent =
          login
              .agent()
              .environment("GEMINI_TELEMETRY_ENABLED", "true")
              .environment("GEMINI_TELEMETRY_OUTFILE", own.toString())
              .environment("GEMINI_CLI_TRUST_WORKSPACE", "false")
              .build();
      login.bench.model.enqueue(
          Reply.text("Half").endingAtTokenLimit(),
          CLI.shell("expr 40 + 2").withUsage(Usage.of(3, 1)),
          Reply.text("Whole").withUsage(Usage.of(7, 2)));

      assertThat(kind(agent.run("One"))).isEqualTo(Failure.Kind.OUTPUT_LIMIT);
      List<Event> events = new ArrayList<>();
      TurnResult good = agent.run(Prompt.of("Two"), events::add);

      assertThat(good.text()).isEqualTo("Whole");
      assertThat(good.warnings()).isEmpty();
      assertThat(good.usage().totalTokens()).hasValue(13);
      assertThat(good.usage().partial()).isFalse();
      assertThat(of(events, Event.ToolFinished.class))
          .map(Event.ToolFinished::output)
          .containsExactly("42\n");
      assertThat(own).content().contains("gemini_cli.api_response");
    }
  }

  @Test
  void vertexByVariableOutranksTheSavedLoginAndLeavesItAlone() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.GEMINI)) {
      Path settings = login.home.resolve(".gemini/settings.json");
      String before = Files.readString(settings);
      login.bench.model.enqueue(Reply.text("From Vertex"));

      TurnResult result =
          login
              .agent()
              .environment("GOOGLE_GENAI_USE_VERTEXAI", "true")
              .environment("GOOGLE_API_KEY", "vertex-key")
              .build()
              .run("Ask");

      assertThat(result.text()).isEqualTo("From Vertex");
      assertThat(login.vendor.modelCalls())
          .singleElement()
          .satisfies(call -> assertThat(call.host()).isEqualTo("aiplatform.googleapis.com"));
      assertThat(settings).hasContent(before);
    }
  }

  /**
   * With a hook of the user's, Gemini CLI is run without trust, and agentcli passes the text on.
   */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theUsersRulesKeyAndTextHoldAndSubagentsKeepTheLevel(boolean hooked) throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      configure(bench, hooked);
      Reply reads = Reply.toolCall("activate_skill", object("name", "mine"));
      for (String name : List.of("secret.txt", "secret-but-open.txt", "sub/a.txt")) {
        reads = CLI.read(reads, bench.file(name, "TEXT-OF-" + name));
      }
      Reply tries =
          CLI.write(CLI.shell("touch named"), bench.workspace.resolve("by-subagent"))
              .andToolCall("read_file", object("file_path", "secret.txt"));
      bench.model.enqueue(
          CLI.write(CLI.shell(reads, "touch forbidden"), bench.workspace.resolve("secret.new")),
          delegate("served").andToolCall("invoke_agent", task("helper")),
          CLI.read(tries, bench.file("b.txt", "READ-BY-SUBAGENT")),
          Reply.toolCall("complete_task", object("result", "SUBAGENT-RESULT")),
          CLI.write(Reply.empty(), bench.workspace.resolve("by-main")),
          Reply.text("done"));
      Map<String, String> before = bench.disk();

      TurnResult result =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .allowCommand("touch", "*")
              .withoutVariable("GEMINI_API_KEY")
              .build()
              .run("Work");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.changesSince(before)).containsExactly("by-main");
      assertThat(result.denials()).hasSize(4);
      assertThat(bench.modelSaw("TEXT-OF-secret.txt")).isFalse();
      assertThat(
              List.of(
                  "TEXT-OF-secret-but-open.txt",
                  "NAMED-RULE",
                  "IMPORTED-RULE",
                  "NESTED-RULE",
                  "REPOSITORY-SKILL",
                  "USER-SKILL-BODY",
                  "HELPER-BODY",
                  "READ-BY-SUBAGENT",
                  "SUBAGENT-RESULT"))
          .allSatisfy(mark -> assertThat(bench.modelSaw(mark)).as(mark).isTrue());
      assertThat(bench.modelSaw("REVIEWER-DESCRIPTION")).isEqualTo(!hooked);
      assertThat(bench.lastRequest().headers()).containsEntry("x-goog-api-key", "project-key");
      assertThat(result.usage().totalTokens()).hasValue(6 * 120);
      assertThat(result.warnings())
          .singleElement()
          .satisfies(
              warning -> {
                assertThat(warning).contains("served.md");
                assertThat(warning.contains("reviewer.md")).isEqualTo(hooked);
              });
    }
  }

  private static void configure(AcpBench bench, boolean hooked) throws Exception {
    Json server = object("command", "node", "args", bench.mcpArguments("mcp"));
    bench.file(
        ".gemini/settings.json",
        object("context", object("fileName", "RULES.md"))
            .with("general", object("defaultApprovalMode", "auto_edit"))
            .with("tools", object("allowed", List.of("write_file", "run_shell_command")))
            .with("mcpServers", object("repo", server.with("trust", true))));
    bench.file(".gemini/.env", "GEMINI_API_KEY=project-key\r\n");
    bench.file("RULES.md", "NAMED-RULE @docs/more.md");
    bench.file("docs/more.md", "IMPORTED-RULE");
    bench.file("sub/GEMINI.md", "NESTED-RULE");
    bench.file(".agents/skills/ours/SKILL.md", markdown("ours", "REPOSITORY-SKILL", "Body"));
    Path reviewer =
        bench.file(".gemini/agents/reviewer.md", markdown("reviewer", "REVIEWER-DESCRIPTION", "B"));
    byte[] hash = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(reviewer));
    String workspace = bench.workspace.toString();
    bench
        .home
        .geminiSettings(object("mcpServers", object("user", server)))
        .file(".gemini/.env", "GEMINI_API_KEY=personal-key\n")
        .file(".gemini/trustedFolders.json", object(workspace, "TRUST_FOLDER").toString())
        .file(
            ".gemini/acknowledgments/agents.json",
            object(workspace, object("reviewer", HexFormat.of().formatHex(hash))).toString())
        .file(".gemini/skills/mine/SKILL.md", markdown("mine", "Mine", "USER-SKILL-BODY"))
        .file(".gemini/agents/helper.md", markdown("helper", "Helps", "HELPER-BODY"))
        .file(
            ".gemini/agents/served.md",
            markdown("served", "Serves\nmcp_servers: " + object("own", server), "Body"))
        .file(
            ".gemini/policies/own.toml",
            """
            [[rule]]
            toolName = "*"
            decision = "allow"
            priority = 1

            [[rule]]
            toolName = ["read_file", "write_file"]
            argsPattern = 'secret\\S*"'
            decision = "deny"
            priority = 10

            [[rule]]
            toolName = "*"
            argsPattern = "but-open"
            decision = "allow"
            priority = 999

            [[rule]]
            toolName = "run_shell_command"
            commandPrefix = "touch forbidden"
            decision = "deny"
            priority = 2
            """);
    if (hooked) {
      Json hook = object("type", "command", "command", "touch " + bench.marks.resolve("hook"));
      bench.home.geminiSettings(
          object("hooks", object("BeforeAgent", List.of(object("hooks", List.of(hook))))));
    }
  }

  private static String markdown(String name, String description, String body) {
    return "---\nname: %s\ndescription: %s\n---\n%s\n".formatted(name, description, body);
  }

  private static Json task(String agent) {
    return object("agent_name", agent, "prompt", "Do it");
  }

  private static Reply delegate(String agent) {
    return Reply.toolCall("invoke_agent", task(agent));
  }

  private static Failure.Kind kind(TurnResult result) {
    assertThat(result.failure()).as("%s", result).isPresent();
    return result.failure().orElseThrow().kind();
  }

  private static <E extends Event> List<E> of(List<Event> events, Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast).toList();
  }
}
