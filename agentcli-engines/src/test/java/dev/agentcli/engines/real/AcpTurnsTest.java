package dev.agentcli.engines.real;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Approval;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.Commands;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.engines.AcpEngine;
import dev.agentcli.engines.real.AcpBench.Cli;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Turns on the real Copilot and Gemini. Each process is made to show as much as it can. */
@Tag("real")
class AcpTurnsTest {
  record Count(int files) {}

  private static final String PNG =
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

  @ParameterizedTest
  @EnumSource
  void oneWarmProcessAnswersStreamsAndFails(Cli cli) throws Exception {
    try (AcpBench bench = new AcpBench(cli)) {
      Path notes = bench.file("notes.txt", "FILE-CANARY");
      bench.file(cli == Cli.COPILOT ? "AGENTS.md" : "GEMINI.md", "REPOSITORY-RULE");
      Agent agent = bench.agent().streaming(true).instructions("HOST-RULE").build();
      Session session;
      try (Conversation chat = agent.open()) {
        Gate gate = new Gate();
        bench.model.enqueue(Reply.text("Grüße, ").andWaitAt(gate).andText("世界 🙂"));
        TurnResult first =
            chat.run(Prompt.of("@notes.txt FIRST-PROMPT"), Bench.releasingAtADelta(gate));
        assertThat(first.text()).isEqualTo("Grüße, 世界 🙂");
        assertThat(first.protocol()).contains("acp");
        assertThat(List.of("@notes.txt FIRST-PROMPT", "REPOSITORY-RULE", "HOST-RULE"))
            .allMatch(bench::modelSaw);
        assertThat(bench.modelSaw("FILE-CANARY")).isFalse();
        Set<Long> warm = Bench.processes();
        warm.removeIf(AcpTurnsTest::isTheLaunchers);

        for (String prompt : List.of("/clear", " /init", "$help")) {
          bench.model.enqueue(Reply.text("Error: "));
          assertThat(chat.run(prompt).text()).isEqualTo("Error: ");
          assertThat(bench.lastRequest().mentions(prompt)).isTrue();
        }

        Usage step =
            new Usage(
                OptionalLong.of(100),
                OptionalLong.of(30),
                OptionalLong.empty(),
                OptionalLong.of(20),
                OptionalLong.of(5),
                Optional.empty(),
                false);
        bench.model.enqueue(
            cli.read(Reply.text("Let me look."), notes).withUsage(step),
            Reply.text("Read it.").withUsage(step));
        List<Event> events = new ArrayList<>();
        TurnResult read = chat.run(Prompt.of("Read"), events::add);
        assertThat(read.text()).isEqualTo("Read it.");
        assertThat(bench.modelSaw("FILE-CANARY")).isTrue();
        assertThat(of(events, Event.ToolStarted.class))
            .map(tool -> tool.kind() + " " + tool.name() + " " + tool.call().paths())
            .containsExactly(
                "READ " + (cli == Cli.COPILOT ? "view" : "read_file") + " [" + notes + "]");
        assertThat(of(events, Event.Message.class))
            .map(Event.Message::text)
            .containsExactly("Let me look.", "Read it.");
        Usage used = read.usage();
        assertThat(
                List.of(
                    used.inputTokens(),
                    used.cachedInputTokens(),
                    used.outputTokens(),
                    used.reasoningTokens()))
            .map(OptionalLong::getAsLong)
            .containsExactly(200L, 60L, 40L, 10L);

        bench.model.enqueue(Reply.text("{\"files\":2}"));
        Prompt picture =
            Prompt.of("Count").with(Attachment.of("dot.png", Base64.getDecoder().decode(PNG)));
        assertThat(chat.run(picture, Count.class).value()).isEqualTo(new Count(2));
        assertThat(List.of("JSON Schema", PNG)).allMatch(bench.lastRequest()::mentions);

        events.clear();
        bench.model.enqueue(Reply.text("Half an ans").endingInCut());
        if (cli == Cli.GEMINI) {
          assertThat(kind(chat.run("Break"))).isEqualTo(Failure.Kind.PROVIDER_ERROR);
          bench.model.enqueue(Reply.reasoning("Only a thought, which Gemini tries again for"));
        }
        bench.model.enqueue(Reply.text("Whole"));
        assertThat(chat.run(Prompt.of("Again"), events::add).text()).isEqualTo("Whole");
        assertThat(of(events, Event.Retry.class)).hasSize(1);
        assertThat(of(events, Event.TextDiscarded.class)).hasSize(1);

        bench.model.enqueue(Reply.text("Forbid").endingInContentFilter());
        assertThat(kind(chat.run("Filter"))).isEqualTo(Failure.Kind.REFUSED);

        bench.model.fallback(Reply.error(401, "invalid_api_key", "Bad key"));
        TurnResult rejected = chat.run("Fail");
        assertThat(kind(rejected)).isEqualTo(Failure.Kind.AUTHENTICATION);
        assertThat(rejected.partialText()).isEmpty();
        assertThat(Bench.processes()).containsAnyElementsOf(warm);
        session = chat.session().orElseThrow();
      }

      String model = cli == Cli.COPILOT ? "m2" : "gemini-2.5-pro";
      Agent.Builder other = bench.agent().model(model);
      bench.model.enqueue(Reply.text("Resumed"));
      List<Event> events = new ArrayList<>();
      TurnResult resumed =
          (cli == Cli.COPILOT ? other.effort("low") : other)
              .build()
              .run(Prompt.of("Go on").resuming(session), events::add);
      assertThat(of(events, Event.Message.class))
          .map(Event.Message::text)
          .containsExactly("Resumed");
      assertThat(resumed.usage().totalTokens()).hasValue(120);
      assertThat(resumed.model()).hasValue(model);
      assertThat(bench.lastRequest().model()).isEqualTo(model);
      assertThat(bench.lastRequest().mentions("FIRST-PROMPT")).isTrue();
      if (cli == Cli.COPILOT) {
        assertThat(bench.lastRequest().body().string("reasoning_effort")).isEqualTo("low");
      }

      Session unknown = Session.of(cli.id(), "01900000-0000-7000-8000-000000000000");
      assertThat(kind(agent.run(Prompt.of("Lost").resuming(unknown))))
          .isEqualTo(Failure.Kind.SESSION_NOT_FOUND);
    }
  }

  @ParameterizedTest
  @EnumSource
  void cancellingDuringAToolLeavesNothingAndTheSessionResumesUpToACap(Cli cli) throws Exception {
    try (AcpBench bench = new AcpBench(cli)) {
      Set<Long> before = Bench.processes();
      bench.run("mkfifo", "started");
      bench.model.enqueue(cli.shell("setsid sleep 300 & echo > started; sleep 300"));
      TurnResult result;
      try (Turn turn = bench.agent().access(Access.FULL).build().start("FIRST-PROMPT")) {
        Bench.awaitWrite(bench.workspace.resolve("started"), turn);
        turn.cancel();
        result = turn.result();
      }
      assertThat(result.outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(result.cleanup().evidence()).isEqualTo(Cleanup.Evidence.CONFIRMED);
      assertThat(Bench.processes())
          .filteredOn(pid -> !before.contains(pid))
          .allMatch(AcpTurnsTest::isTheLaunchers);

      Agent asConfigured = bench.agent().access(Access.AS_CONFIGURED).maxSteps(1).build();
      try (Conversation chat = asConfigured.open(result.session().orElseThrow())) {
        Path file = bench.workspace.resolve("new");
        bench.model.enqueue(cli.write(Reply.empty(), file)).fallback(Reply.text("done"));
        assertThat(chat.run("Go on").denials()).as("FULL was not carried over").hasSize(1);
        assertThat(file).doesNotExist();
        assertThat(bench.lastRequest().mentions("FIRST-PROMPT")).isTrue();

        bench.model.enqueue(
            cli.read(cli.read(Reply.empty(), bench.file("a", "")), bench.file("b", "")));
        bench.model.fallback(Reply.hang());
        assertThat(kind(chat.run("Read"))).isEqualTo(Failure.Kind.LIMIT_REACHED);
      }
    }
  }

  /** The holder, this JVM's own child, ends a moment after it has seen the last of a run end. */
  private static boolean isTheLaunchers(long pid) {
    return ProcessHandle.of(pid)
        .flatMap(ProcessHandle::parent)
        .map(ProcessHandle.current()::equals)
        .orElse(true);
  }

  @ParameterizedTest
  @EnumSource
  void whatIsApprovedRunsAndNothingElse(Cli cli) throws Exception {
    try (AcpBench bench = new AcpBench(cli)) {
      Map<String, String> before = bench.disk();
      List<Approval> asked = new CopyOnWriteArrayList<>();
      CompletableFuture<Approval> unanswered = new CompletableFuture<>();
      Agent agent =
          bench
              .agent()
              .commands(Commands.NONE)
              .environment("HOST_VARIABLE", "HOST-CANARY")
              .approvals(
                  request -> {
                    asked.add(request);
                    String target = request.call().command() + " " + request.call().paths();
                    if (target.contains("allowed")) {
                      request.allow();
                    } else if (target.contains("waiting")) {
                      unanswered.complete(request);
                    } else {
                      request.deny("No");
                    }
                  })
              .build();
      try (Conversation chat = agent.open()) {
        Path allowed = bench.workspace.resolve("allowed.txt");
        bench.model.enqueue(
            cli.write(Reply.empty(), allowed),
            cli.unconfined(Reply.empty(), "touch allowed-sh"),
            Reply.text("done"));
        TurnResult wrote = chat.run("Write");
        assertThat(wrote.text()).isEqualTo("done");
        assertThat(wrote.changedFiles()).containsExactly(allowed.toString());
        assertThat(asked)
            .map(request -> request.call().kind())
            .containsExactly(ToolCall.Kind.EDIT, ToolCall.Kind.SHELL);
        assertThat(asked.get(0).diff().orElseThrow()).contains("+written");
        assertThat(asked.get(1).call().command()).hasValue("touch allowed-sh");

        Reply tries = cli.write(Reply.empty(), bench.workspace.resolve("denied.txt"));
        for (String command :
            List.of(
                "touch denied-sh",
                "echo $HOST_VARIABLE",
                "printenv",
                "cat /proc/self/environ",
                "sort -o sorted .git/HEAD")) {
          tries = cli.unconfined(tries, command);
        }
        bench.model.enqueue(tries);
        bench.model.fallback(Reply.text("gave up"));
        TurnResult denied = chat.run("Write more");
        assertThat(denied.text()).isEqualTo("gave up");
        assertThat(denied.denials()).hasSize(6);

        bench.model.enqueue(cli.unconfined(Reply.empty(), "touch waiting"));
        try (Turn turn = chat.start("Wait")) {
          CompletableFuture.anyOf(unanswered, turn.future()).get();
          turn.cancel();
          assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
          assertThat(unanswered).isCompleted();
          unanswered.get().withdrawn().toCompletableFuture().get();
        }
      }
      assertThat(bench.changesSince(before)).containsExactly("allowed-sh", "allowed.txt");
      assertThat(bench.modelSaw("HOST-CANARY")).isFalse();
    }
  }

  @Test
  void copilotUsesMcpServersAndKeepsToATokenCap() throws Exception {
    HttpServer remote =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    remote.createContext("/mcp", AcpTurnsTest::tellHeader);
    remote.start();
    try (AcpBench bench = new AcpBench(Cli.COPILOT)) {
      McpServer far =
          McpServer.http(
                  "far", URI.create("http://127.0.0.1:" + remote.getAddress().getPort() + "/mcp"))
              .withHeader("Authorization", "HEADER-CANARY");
      McpServer server =
          new McpServer.Stdio(
              "ours", "node", bench.mcpArguments("ours"), Map.of("TOKEN", "MCP-CANARY"));
      Agent agent = bench.agent().mcpServer(server).mcpServer(far).maxTokens(1000).build();
      try (Conversation chat = agent.open()) {
        bench.model.enqueue(
            Reply.toolCall("ours-tell", Json.object()).andToolCall("far-tell", Json.object()),
            Reply.text("done"));
        List<Event> events = new ArrayList<>();
        assertThat(chat.run(Prompt.of("Ask"), events::add).text()).isEqualTo("done");
        assertThat(of(events, Event.ToolStarted.class))
            .map(Event.ToolStarted::kind)
            .containsExactly(ToolCall.Kind.MCP, ToolCall.Kind.MCP);
        assertThat(List.of("told MCP-CANARY", "told HEADER-CANARY")).allMatch(bench::modelSaw);

        bench.model.enqueue(
            Reply.toolCall("ours-tell", Json.object()).withUsage(Usage.of(2000, 1)));
        bench.model.fallback(Reply.hang());
        assertThat(kind(chat.run("Spend"))).isEqualTo(Failure.Kind.LIMIT_REACHED);
      }

      TurnResult broken =
          bench
              .agent()
              .access(Access.FULL)
              .mcpServer(McpServer.stdio("broken", "false"))
              .build()
              .run("Ask");
      assertThat(broken.failure().orElseThrow().message()).contains("broken did not start");
    } finally {
      remote.stop(0);
    }
  }

  @Test
  void copilotsSubagentIsNotTheAnswer() throws Exception {
    try (AcpBench bench = new AcpBench(Cli.COPILOT)) {
      bench.model.enqueue(
          Reply.toolCall(
              "task",
              Json.object("description", "d", "prompt", "p", "agent_type", "task", "name", "n")),
          Cli.COPILOT.shell("exit 3"),
          Reply.text("The subagent's"),
          Reply.text("The answer"));
      List<Event> events = new ArrayList<>();

      TurnResult result =
          bench.agent().access(Access.FULL).build().run(Prompt.of("Delegate"), events::add);

      assertThat(result.text()).isEqualTo("The answer");
      Event.ToolStarted task = of(events, Event.ToolStarted.class).get(0);
      assertThat(task.kind()).isEqualTo(ToolCall.Kind.SUBAGENT);
      assertThat(of(events, Event.Message.class))
          .map(Event::parent)
          .containsExactly(Optional.of(task.id()), Optional.empty());
      Event.ToolFinished command = of(events, Event.ToolFinished.class).get(0);
      assertThat(command.parent()).hasValue(task.id());
      assertThat(command.exitCode()).hasValue(3);
    }
  }

  @Test
  void theFactoryDrivesAnAgentThatItKnowsNothingOf() throws Exception {
    try (AcpBench bench = new AcpBench(Cli.GEMINI)) {
      AcpEngine engine =
          AcpEngine.of("other", "other", "--acp", "--skip-trust")
              .supporting(Capability.MODEL)
              .keepingByMode(Access.WORKSPACE_WRITE, "autoEdit");
      Map<String, String> before = bench.disk();
      bench.model.enqueue(
          Cli.GEMINI.write(Cli.GEMINI.shell("touch by-shell"), bench.workspace.resolve("edited")),
          Reply.text("done"));

      TurnResult result =
          bench
              .here(Agent.builder(engine))
              .access(Access.WORKSPACE_WRITE)
              .model("gemini-2.5-pro")
              .build()
              .run("Write");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.lastRequest().model()).isEqualTo("gemini-2.5-pro");
      assertThat(bench.changesSince(before)).containsExactly("edited");
    }
  }

  /** An MCP server whose one tool answers with the header that it got. */
  private static void tellHeader(HttpExchange exchange) throws IOException {
    Json message = Json.parse(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    String told = "told " + exchange.getRequestHeaders().getFirst("Authorization");
    Json result =
        switch (message.string("method")) {
          case "initialize" ->
              message
                  .get("params")
                  .with("capabilities", Map.of("tools", Map.of()))
                  .with("serverInfo", message.get("params").get("clientInfo"));
          case "tools/list" ->
              Json.object(
                  "tools",
                  List.of(Json.object("name", "tell", "inputSchema", Map.of("type", "object"))));
          case "tools/call" ->
              Json.object("content", List.of(Map.of("type", "text", "text", told)));
          default -> Json.object();
        };
    if (message.get("id").exists()) {
      exchange.getResponseHeaders().set("content-type", "application/json");
      exchange.sendResponseHeaders(200, 0);
      Json response = Json.object("jsonrpc", "2.0", "id", message.get("id"), "result", result);
      exchange.getResponseBody().write(response.toString().getBytes(UTF_8));
    } else {
      exchange.sendResponseHeaders(message.exists() ? 202 : 405, -1);
    }
    exchange.close();
  }

  private static Failure.Kind kind(TurnResult result) {
    assertThat(result.failure()).as("%s", result).isPresent();
    return result.failure().orElseThrow().kind();
  }

  private static <E extends Event> List<E> of(List<Event> events, Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast).toList();
  }
}
