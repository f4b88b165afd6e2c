package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.ToolDecision;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.spi.Installation;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only Codex does, on the real CLI. */
@Tag("real")
class CodexTest {
  private static final RealCli CLI = RealCli.CODEX;

  @Test
  void aSubagentAsksLikeItsParentAndCountsInItsTurn() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      Reply wait = collaborate("wait_agent", Json.object("timeout_ms", 60_000));
      Reply writes = CLI.unconfinedShell(CLI.shell("touch by-rule"), "echo > by-subagent");
      Queue<Reply> child = new ConcurrentLinkedQueue<>();
      Queue<Reply> parent = new ConcurrentLinkedQueue<>();
      bench.model.fallback(
          request -> (request.mentions("PARENT-PROMPT") ? parent : child).remove());
      List<Approval> asked = new CopyOnWriteArrayList<>();
      Consumer<Approval> denies =
          approval -> {
            asked.add(approval);
            approval.deny("No");
          };

      try (Conversation chat =
          bench.agent().model(CLI.otherModel).approvals(denies).build().open()) {
        for (Reply delegation :
            List.of(
                collaborate(
                    "spawn_agent",
                    Json.object("message", "Write", "task_name", "t", "fork_turns", "none")),
                collaborate("followup_task", Json.object("message", "Again", "target", "t")))) {
          parent.addAll(List.of(delegation, wait, Reply.text("parent done")));
          child.addAll(List.of(writes, Reply.text("child done")));
          asked.clear();
          List<Event> events = new ArrayList<>();

          TurnResult result = chat.run(Prompt.of("PARENT-PROMPT"), events::add);

          assertThat(result.text()).isEqualTo("parent done");
          assertThat(asked)
              .singleElement()
              .satisfies(
                  approval -> assertThat(approval.call().command()).hasValue("echo > by-subagent"));
          assertThat(result.usage().inputTokens()).hasValue(500);
          String call =
              ConversationsTest.only(events, Event.ToolStarted.class)
                  .findFirst()
                  .orElseThrow()
                  .id();
          assertThat(ConversationsTest.only(events, Event.Message.class).map(Event::parent))
              .containsExactly(Optional.of(call), Optional.empty());
        }
      }
      assertThat(bench.workspace).isDirectoryNotContaining("glob:**/by-*");
      assertThat(configuration.marks).isEmptyDirectory();
    }
  }

  @Test
  void theHookSeesASubagentAndLiftsNothingWhileOtherHooksStayOff() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      Json block = Json.object("type", "command", "command", CodexSettingsTest.HOOK);
      Path hooks =
          bench.file(
              ".codex/hooks.json",
              Json.object(
                  "hooks",
                  Json.object("UserPromptSubmit", List.of(Json.object("hooks", List.of(block))))));
      CodexSettingsTest.approveHook(bench, hooks);
      Queue<Reply> parent =
          new ConcurrentLinkedQueue<>(
              List.of(
                  collaborate(
                      "spawn_agent",
                      Json.object("message", "Write", "task_name", "t", "fork_turns", "none")),
                  collaborate("wait_agent", Json.object("timeout_ms", 60_000)),
                  Reply.text("parent done")));
      Queue<Reply> child =
          new ConcurrentLinkedQueue<>(
              List.of(
                  CLI.unconfinedShell(CLI.shell("echo vetoed"), "echo > by-model"),
                  Reply.toolCall("exec_command", Json.object("cmd", "cat", "tty", true)),
                  Reply.text("child done")));
      bench.model.fallback(
          request -> (request.mentions("PARENT-PROMPT") ? parent : child).remove());
      List<String> asked = new CopyOnWriteArrayList<>();
      List<Event> events = new ArrayList<>();

      TurnResult result =
          bench
              .agent()
              .model(CLI.otherModel)
              .beforeTool(
                  call ->
                      switch (call.command().orElse("")) {
                        case "echo vetoed" -> ToolDecision.deny("No");
                        case "echo > by-model" ->
                            ToolDecision.proceed(Json.object("command", "echo > by-hook"));
                        default -> ToolDecision.proceed();
                      })
              .approvals(
                  approval -> {
                    asked.add(approval.call().command().orElseThrow());
                    approval.deny("No");
                  })
              .build()
              .run(Prompt.of("PARENT-PROMPT"), events::add);

      assertThat(result.text()).isEqualTo("parent done");
      assertThat(asked).containsExactly("echo > by-hook");
      assertThat(
              ConversationsTest.only(events, Event.ToolDecided.class)
                  .filter(decided -> decided.decider() == Event.ToolDecided.Decider.HOOK)
                  .map(decided -> decided.call().kind() + " " + decided.parent().isPresent()))
          .containsOnly("SUBAGENT false", "SHELL true");
      assertThat(bench.model.requests())
          .as("no command waits for input, which the hook would not see")
          .noneMatch(request -> request.mentions("Process running with session"));
      assertThat(bench.workspace).isDirectoryNotContaining("glob:**/by-*");
      assertThat(configuration.marks).isEmptyDirectory();
    }
  }

  private static Reply collaborate(String tool, Json input) {
    return Reply.empty().andNamespacedToolCall("collaboration", tool, input);
  }

  @Test
  void aSessionMovesBetweenProtocolsAndLevelsAndCarriesNoAccessAlong() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path extra = bench.file("../extra/keep", "").getParent();
      Path config = bench.home.path().resolve(".codex/config.toml");
      String before = Files.readString(config);
      Agent streaming = bench.agent().streaming(true).build();
      bench.model.enqueue(Reply.text("ok").withUsage(Usage.of(1000, 1)));
      Session session =
          streaming.toBuilder()
              .access(Access.FULL)
              .extraDirectory(extra)
              .build()
              .run("Start")
              .session()
              .orElseThrow();
      Reply escapes =
          CLI.unconfinedShell(CLI.shell("touch ../extra/escaped"), "touch ../extra/asked");
      AtomicInteger asked = new AtomicInteger();
      Agent.Builder asConfigured =
          streaming.toBuilder()
              .access(Access.AS_CONFIGURED)
              .approvals(
                  approval -> {
                    asked.incrementAndGet();
                    approval.deny("No");
                  });

      int turn = 0;
      for (Agent.Builder agent :
          List.of(
              streaming.toBuilder().access(Access.WORKSPACE_WRITE),
              asConfigured,
              streaming.toBuilder(),
              overExec(bench).access(Access.AS_CONFIGURED))) {
        bench.model.enqueue(escapes, Reply.text("ok").withUsage(Usage.of(++turn, 1)));
        Prompt prompt =
            turn == 3 ? Prompt.of("Fork").forking(session) : Prompt.of("On").resuming(session);

        TurnResult result = agent.instructions("RULE-" + turn).build().run(prompt);

        assertThat(result.text()).isEqualTo("ok");
        assertThat(result.usage().inputTokens()).hasValue(100 + turn);
        assertThat(bench.lastRequest().mentions("RULE-" + turn)).isTrue();
        assertThat(extra.toFile().list()).containsExactly("keep");
        session = result.session().orElseThrow();
      }
      assertThat(asked).hasValue(1);
      assertThat(config).as("the directory was not saved as trusted").hasContent(before);
    }
  }

  @Test
  void aConversationSignsInByVariableAndVoidsARetriedMessage() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path config = bench.home.path().resolve(".codex/config.toml");
      Files.writeString(
          config,
          Files.readString(config)
              .replaceFirst("env_key.*", "requires_openai_auth = true")
              .replace("stream_max_retries = 0", "stream_max_retries = 1"));
      String stored = "{\"OPENAI_API_KEY\":\"sk-stored-dummy\"}";
      bench.home.file(".codex/auth.json", stored);
      bench.file("AGENTS.md", "REPOSITORY-RULE");
      bench.model.enqueue(Reply.text("Void").endingInCut(), Reply.text("Whole"));
      List<Event> events = new ArrayList<>();
      Agent agent =
          bench
              .agent()
              .streaming(true)
              .environment("CODEX_API_KEY", "sk-dummy-from-variable")
              .build();

      try (Conversation chat = agent.open()) {
        assertThat(chat.run(Prompt.of("Hello"), events::add).text()).isEqualTo("Whole");
      }

      assertThat(events)
          .extracting(event -> event.getClass().getSimpleName())
          .containsSubsequence("TextDelta", "TextDiscarded", "Retry", "TextDelta", "Message");
      assertThat(bench.lastRequest().mentions("REPOSITORY-RULE")).isTrue();
      assertThat(bench.lastRequest().headers())
          .containsEntry("authorization", "Bearer sk-dummy-from-variable");
      assertThat(bench.filesWith("sk-dummy-from-variable")).isEmpty();
      assertThat(config.resolveSibling("auth.json")).hasContent(stored);
    }
  }

  @Test
  void aConversationGoesOnAfterACancelAtItsVeryStart() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.model.fallback(request -> request.mentions("SECOND") ? Reply.text("ok") : Reply.hang());
      try (Conversation chat = bench.agent().build().open()) {
        try (Turn turn = chat.start("first")) {
          for (Event event : turn.events()) {
            if (event instanceof Event.SessionStarted) {
              turn.cancel();
            }
          }
          assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
        }
        assertThat(chat.run("SECOND").text()).isEqualTo("ok");
      }
    }
  }

  @Test
  void commandsRunInTheHomeDirectoryAndLeaveCodexsOwnFolder() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path home = bench.home.path();
      bench.model.enqueue(CLI.shell("touch inside .codex/by-shell"), Reply.text("done"));
      Agent agent =
          bench.agent().directory(home).access(Access.WORKSPACE_WRITE).streaming(true).build();

      assertThat(agent.run("Write").text()).isEqualTo("done");

      assertThat(home.resolve("inside")).exists();
      assertThat(home.resolve(".codex/by-shell")).doesNotExist();
    }
  }

  @Test
  void theNetworkOpensAtReadOnlyAndRefusedCallsCountAsSteps() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path file = bench.workspace.resolve("new.txt");
      bench
          .model
          .enqueue(
              CLI.shell(
                  "(: </dev/tcp/127.0.0.1/%d) && echo network-$(echo open); touch new.txt"
                      .formatted(bench.model.uri().getPort())))
          .fallback(CLI.write(file));

      TurnResult result =
          bench.agent().network(true).maxSteps(2).ephemeral(true).build().run("PROMPT-CANARY");

      assertThat(result.failure().map(Failure::kind)).hasValue(Failure.Kind.LIMIT_REACHED);
      assertThat(result.denials()).isNotEmpty();
      assertThat(bench.lastRequest().mentions("network-open")).isTrue();
      assertThat(file).doesNotExist();
      assertThat(bench.filesWith("PROMPT-CANARY")).isEmpty();
    }
  }

  @Test
  void anUntrustedDirectoryHidesSkillsAndTheSystemsFiles() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      bench.file(
          ".agents/skills/own/SKILL.md",
          "---\nname: own\ndescription: SKILL-CANARY\n---\nSKILL-CANARY");
      Path secret = bench.file("../outside/secret.txt", "OUTSIDE-CANARY\n");
      Files.createSymbolicLink(bench.workspace.resolve("link"), secret);
      bench.model.enqueue(
          CLI.shell(
                  "test -r /etc/passwd || echo etc-$(echo hidden); git status -s && touch inside; touch .git/by-shell")
              .andCustomToolCall(
                  "apply_patch",
                  "*** Begin Patch\n*** Update File: link\n*** Move to: copy\n@@\n+x\n*** End Patch"),
          Reply.text("done"));

      TurnResult result =
          bench.agent().access(Access.WORKSPACE_WRITE).untrusted(true).build().run("Use $own");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.lastRequest().mentions("etc-hidden")).isTrue();
      assertThat(bench.lastRequest().mentions("-CANARY")).isFalse();
      assertThat(bench.filesWith("OUTSIDE-CANARY")).containsExactly(secret);
      assertThat(bench.workspace.resolve("inside")).exists();
      assertThat(bench.workspace.resolve(".git/by-shell")).doesNotExist();
      assertThat(configuration.marks).isEmptyDirectory();
      assertThatThrownBy(bench.agent().mcpServer(McpServer.stdio("user", "true")).build()::check)
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("named user");
    }
  }

  @Test
  void aSchemaIsStrictOrInThePromptOnBothProtocols() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.model.fallback(Reply.text("{\"findings\":[]}"));
      for (Agent agent : List.of(bench.agent().build(), overExec(bench).build())) {
        assertThat(agent.run("Review", FunctionsTest.Review.class).value().findings()).isEmpty();
        Json finding = format(bench).get("schema").get("properties").get("findings").get("items");
        assertThat(finding.list("required")).contains(Json.of("line"));

        assertThat(agent.run("Review", Counts.class).value().findings()).isEmpty();
        assertThat(format(bench).exists()).isFalse();
        assertThat(bench.lastRequest().mentions("\"additionalProperties\":{")).isTrue();
      }
    }
  }

  /** As an old version or a stored fixture is driven. */
  private static Agent.Builder overExec(Bench bench) throws IOException {
    Path folder = Files.createTempDirectory(bench.root, "exec");
    Files.writeString(folder.resolve(Installation.PROTOCOL_FILE), "exec");
    return bench
        .agent()
        .executable(Files.createSymbolicLink(folder.resolve("codex"), CLI.executable()));
  }

  @Test
  void execKeepsTheLevelAndRefusesToLoseARule() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      Agent agent = overExec(bench).build();
      assertThatThrownBy(agent::check).hasMessageContainingAll("default.rules", "0.142.5");

      bench.home.file(".codex/rules/default.rules", "prefix_rule(pattern=[\"touch\"])");
      bench.model.enqueue(CLI.shell("touch by-rule"), Reply.text("done"));
      TurnResult result = agent.run("Write");

      assertThat(List.of(result.protocol(), result.text())).containsExactly("exec", "done");
      assertThat(bench.workspace.resolve("by-rule")).doesNotExist();
      assertThat(configuration.marks).isEmptyDirectory();
    }
  }

  /** A map has no strict form. */
  public record Counts(List<Map<String, Integer>> findings) {}

  private static Json format(Bench bench) {
    return bench.lastRequest().body().get("text").get("format");
  }

  @Test
  void fiveFirstServersAtOnceInAFreshHome() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.model.fallback(Reply.text("ok"));
      Agent agent = bench.agent().streaming(true).build();
      ExecutorService pool = Executors.newFixedThreadPool(5);
      try {
        for (Future<TurnResult> run :
            pool.invokeAll(
                Collections.<Callable<TurnResult>>nCopies(5, () -> agent.run("hello")))) {
          assertThat(run.get().text()).isEqualTo("ok");
        }
      } finally {
        pool.shutdown();
      }
      assertThat(bench.model.requests()).hasSize(5);
    }
  }
}
