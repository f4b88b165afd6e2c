package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Agent;
import dev.agentcli.Engines;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gemini CLI's past sessions, from authored transcripts. */
class GeminiSessionsTest {
  private static final String ID = "0000000a-0000-4000-8000-000000000001";
  private static final String TWIN = "0000000a-0000-4000-8000-000000000002";

  @TempDir Path home;
  private Path project;
  private Agent agent;

  @BeforeEach
  void register() throws IOException {
    project = home.resolve(".gemini/tmp/own");
    Files.createDirectories(project.resolve("chats"));
    String directory = home.toRealPath().toString();
    Map<String, String> names = new HashMap<>(Map.of(directory, "own"));
    names.put(directory.toLowerCase(Locale.ROOT), "own");
    Files.writeString(
        home.resolve(".gemini/projects.json"), Json.object("projects", names).toString());
    agent = new AcpPeer().agent(Engines.load().engine("gemini"), home).build();
  }

  private Path transcript(String minute, String id, String... lines) throws IOException {
    return Files.writeString(
        project.resolve("chats/session-" + minute + "-" + id.substring(0, 8) + ".jsonl"),
        ("{'sessionId':'" + id + "'}\r\n" + String.join("\r\n", lines)).replace('\'', '"'));
  }

  private static String user(String id, String text) {
    return "{'id':'%s','type':'user','content':[{'text':'%s'}]}".formatted(id, text);
  }

  @Test
  void aListHasEachSessionWithAPromptByItsSummaryOrItsFirstPrompt() throws IOException {
    String context = user("c", "<session_context>" + "x".repeat(100_000));
    transcript(
        "1", ID, context, user("u", "<instructions>\\nRULE\\n</instructions>\\n\\nFix\\nit"));
    transcript("2", ID, context);
    transcript("3", TWIN, user("u", "Other"), "{'$set':{'summary':'Its name'}}");

    assertThat(agent.sessions())
        .map(info -> info.session().id() + " " + info.title())
        .containsExactlyInAnyOrder(ID + " Fix it", TWIN + " Its name");
  }

  @Test
  void aDamagedHistoryGivesTheRestAndSaysSo() throws IOException {
    transcript(
        "1",
        ID,
        user("u1", "One"),
        "{'id':'g1','type':'gemini','content':'Dra'}",
        "{'id':'g1','type':'gemini','content':'Draft'}",
        "{'id':'lost','ty",
        user("u2", "Taken back"),
        "{'$rewindTo':'u2'}",
        user("u3", "Three"));

    List<Event> history = agent.history(Session.of("gemini", ID));

    assertThat(history).filteredOn(Event.Warning.class::isInstance).hasSize(1);
    assertThat(history)
        .filteredOn(event -> event instanceof Event.UserMessage || event instanceof Event.Message)
        .extracting("text")
        .containsExactly("One", "Draft", "Three");
  }

  @Test
  void deletingTakesTheSessionsOwnFilesAndNoOthers() throws IOException {
    Path own = transcript("1", ID, user("u", "One"));
    Path subagents = Files.createDirectory(project.resolve("chats/" + ID));
    Path other = transcript("2", TWIN, user("u", "Two"));

    agent.delete(Session.of("gemini", ID));

    assertThat(List.of(own, subagents)).noneMatch(Files::exists);
    assertThat(other).exists();
    assertThatThrownBy(() -> agent.delete(Session.of("gemini", ID)))
        .hasMessageContaining("no such session");
  }
}
