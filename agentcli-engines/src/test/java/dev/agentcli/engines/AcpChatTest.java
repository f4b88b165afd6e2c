package dev.agentcli.engines;

import static dev.agentcli.engines.AcpPeer.chunk;
import static dev.agentcli.engines.AcpPeer.update;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.SlashCommand;
import dev.agentcli.TurnResult;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a chat needs of the Agent Client Protocol, on authored dialogues. */
class AcpChatTest {
  private static final String PROMPT = "session/prompt";
  private static final String END = "=> {'stopReason':'end_turn'}";
  private static final AcpEngine ENGINE =
      AcpEngine.of("acme", "acme", "--acp")
          .keepingByArguments(Access.READ_ONLY, "--safe")
          .supporting(
              Capability.RESUME,
              Capability.MODEL,
              Capability.QUESTIONS,
              Capability.SESSION_LIST,
              Capability.SESSION_HISTORY,
              Capability.SESSION_DELETE,
              Capability.SLASH_COMMANDS,
              Capability.COMPACT);

  @TempDir Path directory;
  private final AcpPeer peer =
      new AcpPeer()
          .on(
              "initialize",
              "=> {'agentCapabilities':{'loadSession':true,'sessionCapabilities':{'list':{},'delete':{}}}}")
          .on(
              "session/new",
              "=> {'sessionId':'s1','models':{'currentModelId':'old'}}",
              update(
                  "available_commands_update",
                  "'availableCommands':[{'name':'review','description':'Reviews','input':{'hint':'path'}}]"));

  private Agent.Builder agent() {
    return peer.agent(ENGINE, directory);
  }

  private List<String> prompts() {
    return peer.received(PROMPT).stream()
        .map(sent -> sent.get("params").list("prompt").get(0).string("text"))
        .toList();
  }

  @Test
  void sessionsAreListedOverAllPagesReplayedAndDeleted() {
    String page =
        "=> {'nextCursor':'%s','sessions':[{'sessionId':'%s','title':'T','updatedAt':'2026-01-0%dT00:00:00Z'},{'sessionId':'far','cwd':'/far'}]}";
    peer.on(
        "session/list",
        sent ->
            List.of(
                peer.expand(
                    sent.get("params").get("cursor").exists()
                        ? page.formatted("", "new", 2)
                        : page.formatted("more", "old", 1))));
    String user = update("user_message_chunk", "'messageId':'%s','content':{'text':'%s'}");
    peer.on(
        "session/load",
        user.formatted("u1", "\u2060/Hel"),
        user.formatted("u1", "lo"),
        chunk("m1", "Hi"),
        "=> {}",
        user.formatted("u2", "Late"),
        chunk("m2", "Bye"));
    peer.on("session/delete", "=! {'code':-32002,'message':'Gone'}");
    Agent agent = agent().build();

    assertThat(agent.sessions())
        .map(SessionInfo::session)
        .map(Session::id)
        .containsExactly("new", "old");
    assertThat(agent.history(Session.of("acme", "s1")))
        .filteredOn(event -> event instanceof Event.UserMessage || event instanceof Event.Message)
        .map(event -> event.toJson().string("text"))
        .containsExactly("/Hello", "Hi", "Late", "Bye");
    assertThatThrownBy(() -> agent.delete(Session.of("acme", "s1"))).hasMessageContaining("Gone");
    assertThat(peer.received("session/new")).isEmpty();
  }

  @Test
  void aListedCommandRunsAndAConfinedTurnHasNone() {
    peer.on(PROMPT, chunk("", "Fine"), END);
    try (Conversation chat = agent().build().open()) {
      assertThat(chat.commands()).containsExactly(new SlashCommand("review", "Reviews", "path"));
      assertThat(chat.run(Prompt.command("review", "src")).text()).isEqualTo("Fine");
      assertThat(Replay.ending(chat.run(Prompt.command("other", "")))).isEqualTo("INVALID_REQUEST");
    }
    assertThat(
            Replay.ending(
                agent().access(Access.READ_ONLY).build().run(Prompt.command("review", ""))))
        .isEqualTo("INVALID_REQUEST");
    assertThat(prompts()).containsExactly("/review src");
  }

  @Test
  void aCompactionNeedsEvidenceAndTheWarmProcessTakesAnotherModel() {
    peer.on("session/set_model", "=> {}");
    try (Conversation chat = agent().build().open()) {
      peer.on(PROMPT, chunk("", "Nothing to compact"), END);
      chat.run("Go");
      assertThat(chat.compact().failure().orElseThrow().message()).contains("Nothing to compact");

      chat.model("new");
      peer.on(
          PROMPT,
          update("compaction_update", "'status':'completed'"),
          update("usage_update", "'used':25,'size':100"),
          END);
      TurnResult compacted = chat.compact();
      assertThat(compacted.isCompleted()).isTrue();
      assertThat(compacted.context().orElseThrow().used()).hasValue(0.25);
      assertThat(compacted.model()).hasValue("new");
    }
    assertThat(peer.commands).hasSize(1);
  }

  @Test
  void aFormIsAnsweredByTheHandlerOrDeclined() {
    peer.on(
        PROMPT,
        "{'id':0,'method':'elicitation/create','params':{'mode':'form','message':'Which?','requestedSchema':{'properties':{'colour':{'type':'string'}}}}}");
    peer.on("", chunk("", "Thanks"), END);

    agent().questions(question -> question.answer("Red")).build().run("Go");
    agent().build().run("Go");

    assertThat(peer.received("initialize"))
        .map(sent -> sent.toString().contains("elicitation"))
        .containsExactly(true, false);
    assertThat(peer.received(""))
        .map(reply -> reply.get("result"))
        .containsExactly(
            Json.object("action", "accept", "content", Json.object("colour", "Red")),
            Json.object("action", "decline"));
  }
}
