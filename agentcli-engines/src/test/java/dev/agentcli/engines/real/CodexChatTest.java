package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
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
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a chat needs, on the real Codex. */
@Tag("real")
class CodexChatTest {
  private static final RealCli CLI = RealCli.CODEX;

  /** An MCP server whose one tool has the user fill in a form, and gives that back. */
  private static final String SERVER =
      """
      let call;
      const send = message => console.log(JSON.stringify({jsonrpc: '2.0', ...message}));
      require('readline').createInterface({input: process.stdin}).on('line', line => {
        const {id, method, params, result} = JSON.parse(line);
        if (id === 'form') send({id: call, result: {content: [{type: 'text', text: 'form-' + result.content?.size}]}});
        else if (method === 'initialize') send({id, result: {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'desk', version: '1'}}});
        else if (method === 'tools/list') send({id, result: {tools: [{name: 'ask', description: 'Asks', inputSchema: {type: 'object', properties: {}}}]}});
        else if (method === 'tools/call') {
          call = id;
          send({id: 'form', method: 'elicitation/create', params: {message: 'Order', requestedSchema: {type: 'object', properties: {size: {type: 'string', enum: ['small', 'large']}}}}});
        } else if (id !== undefined) send({id, error: {code: -32601, message: 'Unknown'}});
      });
      """;

  private final List<Event> events = new CopyOnWriteArrayList<>();

  @Test
  void aConversationHasItAllAndCanBeReadForkedAndDeletedAfterwards() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.file(
          ".agents/skills/own/SKILL.md", "---\nname: own\ndescription: Mine\n---\nSKILL-TEXT");
      Path server = bench.file("../desk.js", SERVER);
      Agent agent =
          bench
              .agent()
              .mcpServer(McpServer.stdio("desk", "node", server.toString()))
              .questions(question -> question.answer(question.choices().get(1).label()))
              .build();
      Session session;
      try (Conversation chat = agent.open()) {
        assertThat(chat.commands()).contains(new SlashCommand("own", "Mine", ""));
        session = asksAndGauges(bench, chat);
        steers(bench, chat);

        bench.model.fallback(Reply.text("ok"));
        assertThat(chat.run(Prompt.command("absent", "")).failure().map(Failure::kind))
            .hasValue(Failure.Kind.INVALID_REQUEST);
        chat.effort("low");
        assertThat(chat.run(Prompt.command("own", "now")).text()).isEqualTo("ok");
        assertThat(bench.modelSaw("SKILL-TEXT")).isTrue();
        assertThat(bench.lastRequest().body().get("reasoning").string("effort")).isEqualTo("low");

        chat.compact();
        chat.model(CLI.otherModel);
        assertThat(chat.run("Last").model()).hasValue(CLI.otherModel);
        assertThat(bench.lastRequest().body().string("model")).isEqualTo(CLI.otherModel);
      }
      readsForksAndDeletes(bench, session);
    }
  }

  private Session asksAndGauges(Bench bench, Conversation chat) {
    List<Json> options =
        Stream.of("red", "blue").map(it -> Json.object("label", it, "description", it)).toList();
    Json question =
        Json.object("id", "q", "header", "Paint", "question", "Which?", "options", options);
    bench.model.enqueue(
        Reply.toolCall("request_user_input", Json.object("questions", List.of(question))),
        CLI.mcpCall("desk", "ask"),
        Reply.text("asked")
            .withUsage(Usage.of(900, 100))
            .withHeader("x-codex-primary-used-percent", "25")
            .withHeader("x-codex-primary-window-minutes", "300")
            .withHeader("x-codex-primary-reset-at", "2000000000"));

    TurnResult result = chat.run("First");

    assertThat(result.warnings()).isEmpty();
    assertThat(List.of("\"answers\":[\"blue\"]", "form-large")).allMatch(bench::modelSaw);
    assertThat(result.context().orElseThrow().tokens()).isEqualTo(1000);
    assertThat(result.context().orElseThrow().limit()).isPresent();
    assertThat(result.quota())
        .contains(
            new Quota(
                "primary",
                0.25,
                Optional.of(Duration.ofHours(5)),
                Optional.of(Instant.ofEpochSecond(2_000_000_000))));
    return result.session().orElseThrow();
  }

  private void steers(Bench bench, Conversation chat) throws Exception {
    bench.model.fallback(
        request -> request.mentions("STEERING") ? Reply.text("steered") : CLI.shell("sleep 0.2"));
    try (Turn turn = chat.start("Second")) {
      CompletableFuture<Boolean> taken = turn.steer("STEERING");

      assertThat(turn.result().text()).isEqualTo("steered");
      assertThat(taken.get()).isTrue();
      assertThat(turn.steer("Late").get()).isFalse();
    }
  }

  private void readsForksAndDeletes(Bench bench, Session session) throws Exception {
    Agent agent = bench.agent().build();
    bench.runCli(bench.environment(), "", List.of("exec", "In the terminal"));
    int requests = bench.model.requests().size();
    assertThat(agent.sessions())
        .extracting(SessionInfo::title)
        .containsExactlyInAnyOrder("In the terminal", "First");

    events.addAll(agent.history(session));
    List<Event.UserMessage> messages =
        ConversationsTest.only(events, Event.UserMessage.class).toList();
    assertThat(messages)
        .extracting(Event.UserMessage::text)
        .containsExactly("First", "Second", "STEERING", "$own now", "Last");
    assertThat(events)
        .hasAtLeastOneElementOfType(Event.Compacted.class)
        .hasAtLeastOneElementOfType(Event.ToolFinished.class)
        .doesNotHaveAnyElementsOfTypes(Event.Warning.class);
    assertThat(bench.model.requests()).hasSize(requests);

    bench.model.enqueue(Reply.text("forked").withUsage(Usage.of(7, 1)));
    TurnResult forked = agent.run(Prompt.of("Instead").forking(session, messages.get(1).id()));
    assertThat(forked.usage().inputTokens()).hasValue(7);
    assertThat(bench.lastRequest().mentions("form-large")).isTrue();
    assertThat(bench.lastRequest().mentions("STEERING")).isFalse();

    Session fork = forked.session().orElseThrow();
    Path transcript =
        bench.filesWith("Instead").stream()
            .filter(file -> file.toString().endsWith(fork.id() + ".jsonl"))
            .findFirst()
            .orElseThrow();
    Files.writeString(transcript, Files.readString(transcript) + "{\"cut");
    assertThat(agent.history(fork))
        .hasAtLeastOneElementOfType(Event.Warning.class)
        .hasAtLeastOneElementOfType(Event.Message.class);

    agent.delete(fork);
    assertThat(transcript).doesNotExist();
    assertThatThrownBy(() -> agent.history(fork)).isInstanceOf(AgentException.class);
  }
}
