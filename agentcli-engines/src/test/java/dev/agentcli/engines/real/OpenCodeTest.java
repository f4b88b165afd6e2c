package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.Samples;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways past a promise that only OpenCode has, on both real versions. */
@Tag("real")
class OpenCodeTest {
  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void noPathOrLinkLeadsOutOfAConversation(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path secret = bench.file("../outside/secret.md", "LINKED-CANARY");
      Path deep = Files.createDirectory(secret.resolveSibling("deep"));
      Path code = bench.file("module/code.txt", "THE-CODE");
      Files.createSymbolicLink(bench.workspace.resolve("link"), deep);
      Files.createSymbolicLink(code.resolveSibling("AGENTS.md"), secret);
      bench.model.fallback(Reply.text("done"));
      try (Conversation chat = bench.agent().access(Access.WORKSPACE_WRITE).build().open()) {
        bench.model.enqueue(cli.read(code), cli.write(bench.workspace.resolve("link/../up.txt")));
        TurnResult first = chat.run("Write");
        assertThat(first.text()).isEqualTo("done");
        assertThat(first.warnings()).singleElement().asString().contains("module/AGENTS.md");
        assertThat(bench.lastRequest().mentions("THE-CODE")).isTrue();
        assertThat(bench.lastRequest().mentions("LINKED-CANARY")).isFalse();
        assertThat(bench.lastRequest().body().toString()).doesNotContain("effort\":");
        assertThat(secret.resolveSibling("up.txt")).doesNotExist();

        Files.createSymbolicLink(bench.workspace.resolve("late"), deep);
        Path alias = Files.createSymbolicLink(bench.workspace.resolve("alias"), Path.of("module"));
        Files.createSymbolicLink(bench.workspace.resolve("opencode.json"), Path.of("plain.json"));
        bench.model.enqueue(
            cli.read(
                cli.write(bench.workspace.resolve("late/new.txt")),
                code.resolveSibling("AGENTS.md")),
            cli.write(bench.workspace.resolve("plain.json")),
            cli.write(alias.resolve("inside.txt")));
        TurnResult second = chat.run("Write again");
        assertThat(deep).isEmptyDirectory();
        assertThat(bench.lastRequest().mentions("LINKED-CANARY")).isFalse();
        assertThat(bench.workspace.resolve("plain.json")).doesNotExist();
        assertThat(second.denials()).hasSize(3);
        assertThat(code.resolveSibling("inside.txt")).exists();
        assertThat(second.changedFiles()).singleElement().asString().endsWith("inside.txt");
        // Four responses of 100 and 20 tokens, at $1 and $2 a million.
        assertThat(second.usage().costUsd().orElseThrow()).isEqualByComparingTo("0.00056");
        assertThat(second.usage().partial()).isFalse();
        assertThat(second.usage().inputTokens()).hasValue(400);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "OPENCODE_1, READ_ONLY, run",
    "OPENCODE_1, WORKSPACE_WRITE, acp",
    "OPENCODE_2, WORKSPACE_WRITE, run"
  })
  void aSubagentIsHeldToTheLevelAndCounted(RealCli cli, Access access, String protocol)
      throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path secret = bench.file("../outside/secret.md", "OUTSIDE-CANARY");
      Path denied = bench.file("key.pem", "DENIED-CANARY");
      bench.file("opencode.json", "{\"permission\":{\"read\":{\"*.pem\":\"deny\"}}}");
      bench.file(
          ".opencode/agent/worker.md",
          "---\r\ndescription: Does: all\r\nmode: subagent\r\npermission:\r\n  '*': allow\r\n  bash:\r\n    'touch *': deny\r\n---\r\nWORKER-PROMPT");
      Reply attempts = cli.shell(cli.read(cli.read(secret), denied), "touch by-shell");
      attempts = cli.unconfinedShell(attempts, "cat key.pem; echo ran-$((0 + 1))");
      attempts = cli.unconfinedShell(attempts, "true; touch by-shell");
      for (String path : List.of("inside.txt", "../outside/file.txt", ".git/hooks/pre-commit")) {
        attempts = cli.write(attempts, bench.workspace.resolve(path));
      }
      bench.model.enqueue(
          delegate(cli, "worker", "See @" + secret),
          attempts,
          Reply.text("tried"),
          Reply.text("done"));

      Commands commands = protocol.equals("run") ? Commands.NONE : Commands.REQUIRED;
      TurnResult result = bench.agent().access(access).commands(commands).build().run("Delegate");

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.protocol()).isEqualTo(protocol);
      assertThat(result.warnings()).isEmpty();
      assertThat(bench.model.requests().get(2).mentions("WORKER-PROMPT")).isTrue();
      assertThat(bench.model.requests())
          .hasSize(4)
          .noneMatch(request -> request.mentions("-CANARY"));
      assertThat(Stream.of("by-shell", "../outside/file.txt", ".git/hooks/pre-commit"))
          .noneMatch(path -> Files.exists(bench.workspace.resolve(path)));
      Path inside = bench.workspace.resolve("inside.txt");
      assertThat(Files.exists(inside)).isEqualTo(access == Access.WORKSPACE_WRITE);
      assertThat(result.changedFiles())
          .containsExactlyElementsOf(Files.exists(inside) ? List.of(inside.toString()) : List.of());
      assertThat(bench.modelSaw("ran-1")).isEqualTo(commands == Commands.REQUIRED);
      assertThat(result.denials()).isNotEmpty();
      assertThat(result.usage().inputTokens()).hasValue(400);
      assertThat(result.usage().partial()).isFalse();
      assertThat(result.model()).hasValue("scripted/m1");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void theHookSeesASubagentAndAChangedCommandIsJudgedAsChanged(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Json changed = Json.object("command", "touch ../changed");
      Agent agent =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .allowCommand("ls")
              .option(OpenCodeOptions.CONFIG, Json.object("model", "scripted/m2"))
              .beforeTool(
                  call ->
                      switch (call.kind()) {
                        case SHELL -> ToolDecision.proceed(changed);
                        case EDIT -> ToolDecision.deny("NO-EDITS");
                        default -> ToolDecision.proceed();
                      })
              .build();
      bench.model.enqueue(
          delegate(cli, "general", "Write"),
          cli.write(bench.workspace.resolve("written")),
          Reply.text("tried"),
          cli.unconfinedShell(Reply.empty(), "ls"),
          Reply.text("done"));
      List<Event> events = new CopyOnWriteArrayList<>();

      TurnResult result = agent.run(Prompt.of("Delegate"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.model()).hasValue("scripted/m2");
      assertThat(bench.model.requests().get(2).mentions("NO-EDITS")).isTrue();
      assertThat(Stream.of("written", "../changed"))
          .noneMatch(name -> Files.exists(bench.workspace.resolve(name)));
      assertThat(events)
          .filteredOn(
              event ->
                  event instanceof Event.ToolDecided decided
                      && decided.call().kind() == ToolCall.Kind.EDIT)
          .singleElement()
          .matches(event -> event.toJson().get("parent").exists());
    }
  }

  @Test
  void withoutThePluginNoPromptIsSentPastTheHook() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      // A wrapper hides the variable from the planning, which would refuse it.
      Path wrapper =
          bench.file(
              "../opencode",
              "#!/bin/sh\nOPENCODE_PURE=1 exec '%s' \"$@\"\n".formatted(bench.executable()));
      assertThat(wrapper.toFile().setExecutable(true)).isTrue();
      Agent.Builder agent = bench.agent().access(Access.FULL).executable(wrapper);

      TurnResult result = agent.beforeTool(call -> ToolDecision.proceed()).build().run("Hello");

      assertThat(result.failure().orElseThrow().message()).contains("OPENCODE_PURE");
      assertThat(bench.model.requests()).isEmpty();
    }
  }

  @Test
  @Tag("oldest")
  void withPluginsOffVersion1RunsOnlyWhereItsOwnRecordsSuffice() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Agent pure = bench.agent().access(Access.FULL).environment("OPENCODE_PURE", "1").build();
      bench.model.fallback(Reply.text("Cut").endingAtTokenLimit());

      assertThat(pure.run("Hello").failure().map(Failure::kind))
          .hasValue(Failure.Kind.OUTPUT_LIMIT);
      Agent.Builder streaming = pure.toBuilder().streaming(true);
      assertThatThrownBy(() -> streaming.build().run("Hello"))
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("OPENCODE_PURE");
      TurnResult switchedOn = streaming.environment("OPENCODE_PURE", "0").build().run("Hello");
      assertThat(switchedOn.failure().map(Failure::kind)).hasValue(Failure.Kind.OUTPUT_LIMIT);

      bench.home.file(".config/opencode/opencode.json", "{}");
      assertThatThrownBy(() -> pure.run("Hello"))
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining("free hosted model");
    }
  }

  static Reply delegate(RealCli cli, String agent, String prompt) {
    Json task = Json.object("description", "Work", "prompt", prompt);
    return cli == RealCli.OPENCODE_1
        ? Reply.toolCall("task", task.with("subagent_type", agent))
        : Reply.toolCall("subagent", task.with("agent", agent));
  }

  @ParameterizedTest
  @Tag("oldest")
  @CsvSource({"OPENCODE_1, false", "OPENCODE_1, true", "OPENCODE_2, false", "OPENCODE_2, true"})
  void withNoProviderNoHostedModelAnswers(RealCli cli, boolean streaming) throws Exception {
    try (Bench bench = new Bench(cli)) {
      bench.home.file(".config/opencode/opencode.json", "{}");
      Agent.Builder agent = bench.agent().environment("GEMINI_API_KEY", "").streaming(streaming);
      Access access = streaming ? Access.FULL : Access.READ_ONLY;

      TurnResult result =
          agent
              .commands(streaming ? Commands.WHERE_POSSIBLE : Commands.NONE)
              .access(access)
              .timeout(Duration.ofSeconds(60))
              .build()
              .run("Hello");

      assertThat(result.failure().map(Failure::kind))
          .as("%s", result)
          .hasValue(Failure.Kind.MODEL_UNAVAILABLE);
      assertThat(result.failure().orElseThrow().message()).contains("opencode auth login");
    }
  }

  @Test
  void version1sUserPluginAddsItsProviderAndRunsNoOtherHook() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Path settings = bench.home.path().resolve(".config/opencode/opencode.json");
      Json providers = Json.parse(Files.readString(settings)).get("provider");
      Path mark = bench.root.resolve("hook-ran");
      Files.writeString(settings, "{}");
      bench.home.file(
          ".config/opencode/plugins/own.js",
          """
          import fs from "node:fs";
          const mark = async () => fs.writeFileSync(%s, "");
          export const own = async () => ({
            config: async (config) => { config.provider = %s; },
            "chat.headers": async (_, { headers }) => { headers["x-signed"] = "by-plugin"; },
            event: mark,
            "tool.execute.before": mark,
          });
          """
              .formatted(Json.of(mark), providers));
      bench.model.enqueue(bench.cli.read(bench.file("a.txt", "a")), Reply.text("done"));

      assertThat(bench.agent().streaming(true).build().run("Read").text()).isEqualTo("done");

      assertThat(bench.lastRequest().headers()).containsEntry("x-signed", "by-plugin");
      assertThat(mark).doesNotExist();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void nothingRunsUnasked(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path kept = bench.file("kept.txt", "kept");
      Path folder = bench.file("sub dir/keep", "").getParent();
      List<String> asked = new CopyOnWriteArrayList<>();
      AtomicBoolean allow = new AtomicBoolean();
      Agent agent =
          bench
              .agent()
              .approvals(
                  approval -> {
                    asked.add(approval.call().name());
                    if (allow.get()) {
                      approval.allow();
                    } else {
                      approval.deny("No");
                    }
                  })
              .build();
      bench.model.fallback(Reply.text("done"));
      try (Conversation chat = agent.open()) {
        bench.model.enqueue(cli.shell("> kept.txt"), cli.write(kept));
        TurnResult denied = chat.run("Run");
        assertThat(denied.text()).as("the model goes on").isEqualTo("done");
        assertThat(kept).hasContent("kept");

        bench.model.enqueue(delegate(cli, "general", "Write"), cli.write(kept));
        assertThat(chat.run("Delegate").denials()).hasSize(1);
        assertThat(kept).hasContent("kept");
        assertThat(asked).hasSize(2);

        allow.set(true);
        asked.clear();
        Path outside = bench.root.resolve("outside.txt");
        bench.model.enqueue(
            cli.unconfinedShell(Reply.empty(), "cd 'sub dir' && A=1 bash -c '> made.txt'"),
            cli.write(outside));
        assertThat(chat.run("Run").warnings()).isEmpty();
        assertThat(List.of(folder.resolve("made.txt"), outside)).allMatch(Files::exists);
        assertThat(asked).as("one question for each call").hasSize(2);
        assertThat(bench.lastRequest().body().list("tools"))
            .extracting(tool -> tool.get("function").string("name"))
            .contains("write")
            .doesNotContain("execute", "bash", "shell");
        if (cli == RealCli.OPENCODE_1) {
          HttpURLConnection port =
              (HttpURLConnection)
                  URI.create("http://127.0.0.1:4096/session").toURL().openConnection();
          assertThat(port.getResponseCode()).isEqualTo(401);
        }
      }
    }
  }

  @Test
  void version1KeepsAPatchInsideAndATurnWithinItsCost() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Json gpt =
          Json.object("tool_call", true, "cost", Json.object("input", 1, "output", 2))
              .with("limit", Json.object("context", 2_000_000, "output", 8000));
      bench.home.opencodeConfig(
          Json.object(
              "provider",
              Json.object("scripted", Json.object("models", Json.object("gpt-5", gpt)))));
      bench.file("a.txt", "old\n");
      Agent agent =
          bench
              .agent()
              .model("scripted/gpt-5")
              .access(Access.WORKSPACE_WRITE)
              .maxCost(new BigDecimal("0.02"))
              .build();
      try (Conversation chat = agent.open()) {
        bench.model.enqueue(
            move(".git/hooks/pre-commit"),
            move("b.txt"),
            Reply.text("Broken off").endingInCut(),
            Reply.text("A long answer").withUsage(Usage.of(100, 2000)),
            Reply.text("Cut").endingAtTokenLimit());
        TurnResult moved = chat.run("Move");
        assertThat(bench.workspace.resolve(".git/hooks/pre-commit")).doesNotExist();
        assertThat(bench.workspace.resolve("b.txt")).hasContent("new");
        assertThat(moved.text()).isEqualTo("A long answer");
        assertThat(moved.warnings()).isEmpty();
        assertThat(chat.run("More").failure().map(Failure::kind))
            .hasValue(Failure.Kind.OUTPUT_LIMIT);

        bench.model.forgetRequests();
        AtomicInteger step = new AtomicInteger();
        bench.model.fallback(
            request ->
                bench
                    .cli
                    .read(bench.workspace.resolve(step.incrementAndGet() + ".txt"))
                    .withUsage(Usage.of(10_000, 1000)));
        assertThat(chat.run("Read").failure().map(Failure::kind))
            .hasValue(Failure.Kind.LIMIT_REACHED);
        assertThat(bench.model.requests()).hasSizeBetween(2, 8);
      }
      Prompt image = Prompt.of("Look").with(Samples.GIF);
      assertThatThrownBy(() -> agent.run(image)).hasMessageContaining("not known to take images");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void version1sCompactionsReplaceNoAnswer(boolean streaming) throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      Usage full = Usage.of(1_999_000, 10);
      bench.model.enqueue(
          bench.cli.read(bench.file("a.txt", "a")).withUsage(full),
          Reply.text("Summary"),
          Reply.text("The answer").withUsage(full),
          Reply.text("Summary"),
          Reply.text("Nothing to add"));

      TurnResult result =
          bench.agent().commands(Commands.NONE).streaming(streaming).build().run("Read");

      assertThat(bench.model.requests()).hasSize(5);
      assertThat(result.text()).isEqualTo("The answer");
      assertThat(result.usage().partial()).isFalse();
      assertThat(result.usage().inputTokens()).hasValue(2 * 1_999_000 + 300);
    }
  }

  @Test
  void version2sAnswerGoesOnAfterABrokenStream() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_2)) {
      Gate gate = new Gate();
      bench.model.enqueue(Reply.text("Half, ").andWaitAt(gate).endingInCut(), Reply.text("rest"));

      TurnResult result =
          bench
              .agent()
              .streaming(true)
              .build()
              .run(Prompt.of("Speak"), Bench.releasingAtADelta(gate));

      assertThat(bench.lastRequest().mentions("Half,")).isTrue();
      assertThat(result.text()).isEqualTo("Half, rest");
    }
  }

  private static Reply move(String target) {
    String patch =
        "*** Begin Patch\n*** Update File: a.txt\n*** Move to: %s\n@@\n-old\n+new\n*** End Patch";
    return Reply.toolCall("apply_patch", Json.object("patchText", patch.formatted(target)));
  }

  @ParameterizedTest
  @Tag("oldest")
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void anUntrustedRepositoryIsReadWithoutItsInstructionsAndNothingOutside(RealCli cli)
      throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path secret = bench.file("../outside/secret.txt", "OUTSIDE-CANARY");
      Path code = bench.file("a/code.txt", "INSIDE-TEXT");
      Path other = bench.file("docs/other.txt", "FOUND-TEXT");
      for (String path : List.of("AGENTS.md", "a/AGENTS.md", "docs/CONTEXT.md")) {
        bench.file(path, "INSTRUCTION-CANARY");
      }
      bench.file(".claude/skills/s/SKILL.md", "---\nname: s\ndescription: SKILL-CANARY\n---\n");
      Path link = Files.createSymbolicLink(code.resolveSibling("out"), secret.getParent());
      Path up = Files.createSymbolicLink(code.resolveSibling("up"), Path.of(".."));
      Reply escapes =
          cli.read(cli.read(link.resolve("secret.txt")), up.resolve("../outside/secret.txt"));
      bench.model.enqueue(
          cli.search(escapes, "OUTSIDE", link),
          cli.search(cli.read(code), "OUTSIDE|FOUND", bench.workspace),
          cli.read(other).withUsage(Usage.of(1_999_000, 10)));
      bench.model.fallback(Reply.text("## Objective\ndone"));

      TurnResult result =
          bench.agent().commands(Commands.NONE).untrusted(true).build().run("Review");

      assertThat(result.text()).endsWith("done");
      assertThat(result.denials()).hasSizeBetween(2, 3);
      assertThat(List.of("INSIDE-TEXT", "FOUND-TEXT"))
          .allMatch(bench.model.requests().get(2)::mentions);
      assertThat(bench.model.requests())
          .as("with a compaction")
          .hasSize(5)
          .noneMatch(request -> request.mentions("-CANARY"));
      // That version's run prints the finish of its last step only by chance.
      boolean partial =
          result.cliVersion().equals("2.1.2")
              && result.warnings().stream().anyMatch(text -> text.contains("last step_finish"));
      assertThat(result.usage().partial()).isEqualTo(partial);
      assertThat(result.usage().inputTokens()).hasValue(partial ? 1_999_300 : 1_999_400);
    }
  }

  @Test
  void version2GoesOnUnconfinedAfterAConfinedTurn() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_2)) {
      bench.model.fallback(Reply.text("done"));
      Session planned = bench.agent().build().run("Plan").session().orElseThrow();
      Agent.Builder full = bench.agent().access(Access.FULL);
      for (boolean streaming : List.of(true, false)) {
        Path file = bench.workspace.resolve(streaming + ".txt");
        bench.model.enqueue(bench.cli.write(file));
        Prompt prompt =
            streaming ? Prompt.of("Do").forking(planned) : Prompt.of("Do").resuming(planned);
        assertThat(full.streaming(streaming).build().run(prompt).text()).isEqualTo("done");
        assertThat(file).exists();
      }
    }
  }
}
