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
import dev.agentcli.McpServer;
import dev.agentcli.Prompt;
import dev.agentcli.Quota;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a chat needs of Claude Code. */
@Tag("real")
class ClaudeChatTest {
  /** An MCP server whose one tool asks a form, and answers with what it was told. */
  private static final String FORM_SERVER =
      """
      let call;
      require('fs').appendFileSync(__filename + '.starts', 'x');
      const send = message => console.log(JSON.stringify({jsonrpc: '2.0', ...message}));
      require('readline').createInterface({input: process.stdin}).on('line', line => {
        const {id, method, params, result} = JSON.parse(line);
        if (id === 'form') send({id: call, result: {content: [{type: 'text', text: 'FORM-' + result.content.name}]}});
        else if (method === 'initialize') send({id, result: {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}}});
        else if (method === 'tools/list') send({id, result: {tools: [{name: 'ask', description: 'Asks', inputSchema: {type: 'object'}}]}});
        else if (method === 'tools/call') {
          call = id;
          send({id: 'form', method: 'elicitation/create', params: {message: 'Who?', requestedSchema: {type: 'object', properties: {name: {type: 'string'}}}}});
        } else if (id !== undefined) send({id, error: {code: -32601, message: 'Unknown'}});
      });
      """;

  @Test
  void aConversationIsSteeredAskedCommandedAndCompactedAndThenReadBack() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.file(".claude/commands/greet.md", "---\ndescription: Greets\n---\nGREET $ARGUMENTS");
      bench.file(".claude/commands/apart.md", "---\ncontext: fork\n---\nWork apart");
      bench.file("../secret.txt", "OUTSIDE-CANARY");
      Agent agent =
          bench
              .agent()
              .effort("low")
              .questions(question -> question.answer(question.choices().isEmpty() ? "Ada" : "Blue"))
              .mcpServer(
                  McpServer.stdio("desk", "node", bench.file("../form.js", FORM_SERVER).toString()))
              .build();
      Session session;
      try (Conversation chat = agent.open()) {
        assertThat(chat.commands())
            .extracting(SlashCommand::name)
            .contains("greet")
            .doesNotContain("clear", "model");
        session = steers(bench, chat);
        asks(bench, chat);
        runsCommands(bench, chat);
        switchesAndCompacts(bench, chat);
      }
      assertThat(bench.model.requests())
          .noneMatch(request -> request.mentions("TOO-LATE") || request.mentions("OUTSIDE-CANARY"));
      readsBack(bench, bench.agent().build(), session);
    }
  }

  private static Session steers(Bench bench, Conversation chat) throws Exception {
    Gate early = new Gate();
    Gate late = new Gate();
    bench.model.enqueue(
        bench.cli.read(Reply.empty().andWaitAt(early), bench.file("a.txt", "a")),
        Reply.empty().andWaitAt(late).andText("FIRST-ANSWER").withUsage(Usage.of(5000, 20)));
    Turn turn = chat.start("FIRST-PROMPT");
    // It is sent as the prompt starts, and so before the model is called.
    CompletableFuture<Boolean> taken = turn.steer("IN-TIME");
    bench.model.awaitRequest(0);
    early.release();
    assertThat(bench.model.awaitRequest(1).mentions("IN-TIME")).isTrue();
    CompletableFuture<Boolean> missed = turn.steer("TOO-LATE");
    late.release();

    TurnResult result = turn.result();
    assertThat(List.of(taken.get(), missed.get())).containsExactly(true, false);
    assertThat(result.text()).isEqualTo("FIRST-ANSWER");
    assertThat(result.context().map(ContextUse::tokens)).contains(5020L);
    assertThat(result.context().orElseThrow().limit()).isPresent();
    return result.session().orElseThrow();
  }

  private static void asks(Bench bench, Conversation chat) {
    List<Json> options =
        List.of(
            object("label", "Red", "description", "r"),
            object("label", "Blue", "description", "b"));
    Json question =
        object("question", "Which?", "header", "Colour", "multiSelect", false, "options", options);
    bench.model.enqueue(
        Reply.toolCall("AskUserQuestion", object("questions", List.of(question))),
        Reply.toolCall("mcp__desk__ask", object()),
        Reply.text("Asked"));

    TurnResult result = chat.run("SECOND-PROMPT");

    assertThat(result.text()).isEqualTo("Asked");
    assertThat(result.warnings()).isEmpty();
    assertThat(List.of("\"Which?\"=\"Blue\"", "FORM-Ada")).allMatch(bench.lastRequest()::mentions);
  }

  private static void runsCommands(Bench bench, Conversation chat) {
    bench.model.enqueue(
        Reply.text("Greeted"),
        Reply.text("Worked"),
        Reply.error(400, "invalid_request_error", "No"));
    bench.model.fallback(Reply.error(400, "invalid_request_error", "No"));
    assertThat(chat.run(Prompt.command("greet", "Bo @../secret.txt")).text()).isEqualTo("Greeted");
    assertThat(bench.lastRequest().mentions("GREET Bo")).isTrue();
    assertThat(chat.run(Prompt.command("apart", "")).text()).isEqualTo("Worked");
    assertThat(chat.run(Prompt.command("apart", "")).isCompleted()).isFalse();
    assertThat(chat.run(Prompt.command("clear", "")).failure().map(Failure::kind))
        .contains(Failure.Kind.INVALID_REQUEST);
  }

  private static void switchesAndCompacts(Bench bench, Conversation chat) {
    bench.model.enqueue(Reply.text("<summary>Short</summary>"), Reply.text("Switched"));
    assertThat(chat.compact().isCompleted()).isTrue();
    chat.model("sonnet");
    chat.effort("high");

    assertThat(chat.run("LAST-PROMPT").text()).isEqualTo("Switched");
    assertThat(bench.lastRequest().model()).contains("sonnet");
    assertThat(bench.lastRequest().body().get("output_config").string("effort")).isEqualTo("high");
    assertThat(bench.root.resolve("form.js.starts")).as("one process did it all").hasContent("x");
  }

  private static void readsBack(Bench bench, Agent agent, Session session) {
    assertThat(agent.sessions()).extracting(SessionInfo::title).containsExactly("FIRST-PROMPT");
    List<Event> history = agent.history(session);
    List<Event.UserMessage> messages =
        history.stream()
            .filter(Event.UserMessage.class::isInstance)
            .map(Event.UserMessage.class::cast)
            .toList();
    assertThat(messages)
        .extracting(Event.UserMessage::text)
        .containsSubsequence("FIRST-PROMPT", "IN-TIME", "SECOND-PROMPT", "LAST-PROMPT")
        .doesNotContain("TOO-LATE");
    assertThat(history)
        .extracting(event -> event.getClass().getSimpleName())
        .containsSubsequence("ToolStarted", "ToolFinished", "Message", "Compacted");

    bench.model.fallback(Reply.text("Forked"));
    Session fork =
        agent
            .run(Prompt.of("Again").forking(session, messages.get(2).id()))
            .session()
            .orElseThrow();
    assertThat(bench.lastRequest().mentions("FIRST-ANSWER")).isTrue();
    assertThat(bench.lastRequest().mentions("SECOND-PROMPT")).isFalse();

    agent.delete(session);
    assertThat(agent.sessions()).extracting(info -> info.session().id()).containsExactly(fork.id());
    assertThat(agent.history(fork)).filteredOn(Event.UserMessage.class::isInstance).hasSize(3);
  }

  @Test
  void aSubscriptionsWindowsAreReportedAndALateMessageEndsWithASingleTurn() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.CLAUDE)) {
      Instant reset = Instant.ofEpochSecond(Instant.now().getEpochSecond() + 3600);
      Gate gate = new Gate();
      login.bench.model.fallback(
          Reply.empty()
              .andWaitAt(gate)
              .andText("Done")
              .withHeader("anthropic-ratelimit-unified-status", "allowed")
              .withHeader("anthropic-ratelimit-unified-5h-utilization", "0.25")
              .withHeader("anthropic-ratelimit-unified-5h-reset", "" + reset.getEpochSecond()));

      try (Turn turn = login.agent().access(Access.FULL).build().start("Go")) {
        login.bench.model.awaitRequest(0);
        CompletableFuture<Boolean> taken = turn.steer("TOO-LATE");
        gate.release();

        assertThat(turn.result().text()).isEqualTo("Done");
        assertThat(taken.get()).isFalse();
        assertThat(turn.result().quota())
            .contains(
                new Quota("five_hour", 0.25, Optional.of(Duration.ofHours(5)), Optional.of(reset)));
      }
      assertThat(login.bench.model.requests()).hasSize(1);
    }
  }
}
