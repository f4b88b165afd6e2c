package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.ContextUse;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Gate;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a chat needs of both OpenCodes. */
@Tag("real")
class OpenCodeChatTest {
  @ParameterizedTest
  @EnumSource(names = {"OPENCODE_1", "OPENCODE_2"})
  void aConversationIsSteeredAskedAndCompactedAndThenReadBack(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Agent agent =
          bench
              .agent()
              .timeout(Duration.ofSeconds(45))
              .questions(asked -> asked.answer(asked.text().equals("Which?") ? "Blue" : "My own"))
              .build();
      Session session;
      try (Conversation chat = agent.open()) {
        session = steers(bench, chat);
        asks(bench, chat);
        runsCommands(bench, chat);

        bench.model.enqueue(Reply.text("## Objective\nShort"), Reply.text("Switched"));
        assertThat(chat.compact().failure()).isEmpty();
        chat.model("scripted/m2");
        assertThat(chat.run("LAST-PROMPT").model()).hasValue("scripted/m2");
        assertThat(bench.lastRequest().model()).isEqualTo("m2");
      }
      assertThat(bench.model.requests()).noneMatch(request -> request.mentions("TOO-LATE"));

      assertThat(agent.sessions()).extracting(SessionInfo::title).containsExactly("FIRST-PROMPT");
      List<Event> history = agent.history(session);
      assertThat(history)
          .filteredOn(Event.UserMessage.class::isInstance)
          .extracting("text")
          .containsSubsequence("FIRST-PROMPT", "IN-TIME", "SECOND-PROMPT", "LAST-PROMPT");
      assertThat(history)
          .extracting(event -> event.getClass().getSimpleName())
          .containsSubsequence("ToolStarted", "ToolFinished", "Message");
      Session fork = forks(bench, agent, session, history);
      readsWhenDamaged(bench, agent, session);
      agent.delete(session);
      assertThat(agent.sessions()).map(info -> info.session().id()).containsExactly(fork.id());
    }
  }

  @Test
  void onVersion2NoOtherModelAnswersForThatOfAPluginWhichIsOff() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_2)) {
      bench.home.file(".config/opencode/plugins/sign-in.js", "");
      bench.model.enqueue(Reply.text("Configured"), Reply.text("Substitute"));
      Agent.Builder agent = bench.agent().commands(Commands.NONE);
      assertThat(agent.build().run("Go").text()).isEqualTo("Configured");

      bench.home.opencodeConfig(object("model", "plugins/model"));

      assertThat(agent.build().run("Go").failure().map(Failure::kind))
          .hasValue(Failure.Kind.MODEL_UNAVAILABLE);
      assertThat(bench.model.requests()).hasSize(1);
    }
  }

  private static Session steers(Bench bench, Conversation chat) throws Exception {
    Gate early = new Gate();
    Gate late = new Gate();
    bench.model.enqueue(
        bench.cli.read(Reply.empty().andWaitAt(early), bench.file("a.txt", "a")),
        Reply.empty().andWaitAt(late).andText("FIRST-ANSWER").withUsage(Usage.of(5000, 20)));
    Turn turn = chat.start("FIRST-PROMPT");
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
    return result.session().orElseThrow();
  }

  private static void asks(Bench bench, Conversation chat) {
    List<Json> options =
        List.of(
            object("label", "Red", "description", "r"),
            object("label", "Blue", "description", "b"));
    Json question = object("question", "Which?", "header", "Colour", "options", options);
    List<Json> questions = List.of(question, question.with("question", "And?"));
    bench.model.enqueue(
        Reply.toolCall("question", object("questions", questions)), Reply.text("Asked"));

    TurnResult result = chat.run("SECOND-PROMPT");

    assertThat(result.text()).isEqualTo("Asked");
    assertThat(result.warnings()).isEmpty();
    assertThat(List.of("\"Which?\"=\"Blue\"", "\"And?\"=\"My own\""))
        .allMatch(bench.lastRequest()::mentions);
  }

  private static void runsCommands(Bench bench, Conversation chat) throws Exception {
    String template = "GREET $1 !`touch ran` @notes.txt";
    bench.file("notes.txt", "UNREAD-NOTES");
    bench.file(".opencode/commands/greet.md", template);
    bench.home.file(
        ".config/opencode/skills/own/SKILL.md",
        "---\nname: own\ndescription: Mine\n---\nOWN-SKILL");
    bench.model.enqueue(
        bench.cli.write(bench.workspace.resolve("written")),
        Reply.text("Greeted"),
        Reply.text("Skilled"));

    assertThat(chat.commands()).map(SlashCommand::name).containsExactly("greet", "own");
    assertThat(chat.run(Prompt.command("greet", "Ada")).text()).isEqualTo("Greeted");
    assertThat(chat.run(Prompt.command("own", "")).text()).isEqualTo("Skilled");
    assertThat(chat.run(Prompt.command("init", "")).failure().map(Failure::kind))
        .hasValue(Failure.Kind.INVALID_REQUEST);

    assertThat(List.of(template.replace("$1", "Ada"), "OWN-SKILL")).allMatch(bench::modelSaw);
    assertThat(bench.modelSaw("UNREAD-NOTES")).isFalse();
    assertThat(bench.workspace.resolve("ran")).doesNotExist();
    assertThat(bench.workspace.resolve("written")).doesNotExist();
  }

  private static Session forks(Bench bench, Agent agent, Session session, List<Event> history)
      throws Exception {
    String second =
        history.stream()
            .filter(Event.UserMessage.class::isInstance)
            .map(Event.UserMessage.class::cast)
            .filter(message -> message.text().equals("SECOND-PROMPT"))
            .findFirst()
            .orElseThrow()
            .id();
    Path changed = bench.file("a.txt", "changed since");
    bench.model.enqueue(Reply.text("Forked").withUsage(Usage.of(100, 10)));

    TurnResult forked = agent.run(Prompt.of("INSTEAD").forking(session, second));

    assertThat(forked.text()).isEqualTo("Forked");
    assertThat(forked.warnings()).isEmpty();
    assertThat(forked.usage().costUsd()).hasValueSatisfying(cost -> assertThat(cost).isPositive());
    assertThat(List.of("FIRST-ANSWER", "INSTEAD")).allMatch(bench.lastRequest()::mentions);
    assertThat(List.of("SECOND-PROMPT", "LAST-PROMPT")).noneMatch(bench.lastRequest()::mentions);
    assertThat(changed).hasContent("changed since");
    assertThat(agent.run(Prompt.of("No").forking(session, "absent")).failure().map(Failure::kind))
        .hasValue(Failure.Kind.INVALID_REQUEST);
    return forked.session().orElseThrow();
  }

  private static void readsWhenDamaged(Bench bench, Agent agent, Session session) throws Exception {
    String table = bench.cli == RealCli.OPENCODE_1 ? "part" : "session_message";
    Path database = bench.home.path().resolve(".local/share/opencode/opencode.db");
    String damage =
        "update %s set data = substr(data, 1, 9) where session_id = '%s' and data like '%%FIRST-ANSWER%%'"
            .formatted(table, session.id());
    Map<String, String> environment = bench.home.environment();
    environment.put("BUN_BE_BUN", "1");
    String script =
        "new (require('bun:sqlite').Database)(%s).run(%s)"
            .formatted(Json.of(database.toString()), Json.of(damage));
    bench.runCli(environment, "", List.of("--eval", script));

    List<Event> history = agent.history(session);

    assertThat(history)
        .filteredOn(Event.Warning.class::isInstance)
        .singleElement()
        .asString()
        .contains("damaged");
    assertThat(history)
        .filteredOn(event -> event instanceof Event.UserMessage || event instanceof Event.Message)
        .extracting("text")
        .containsSubsequence("FIRST-PROMPT", "SECOND-PROMPT", "Asked", "LAST-PROMPT", "Switched")
        .doesNotContain("FIRST-ANSWER");
    assertThat(history)
        .extracting(event -> event.getClass().getSimpleName())
        .containsSubsequence("ToolStarted", "ToolFinished");
  }
}
