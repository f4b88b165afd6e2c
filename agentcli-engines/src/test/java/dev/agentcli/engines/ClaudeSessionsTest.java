package dev.agentcli.engines;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Claude Code's past sessions, on authored transcripts. */
class ClaudeSessionsTest {
  @TempDir Path root;
  private Replay replay;
  private Agent agent;
  private Path work;

  @BeforeEach
  void makeAgent() throws IOException {
    replay = new Replay(Wire.CLAUDE, Wire.CLAUDE.goodRun()).under(root);
    agent = replay.agent().build();
    work = root.resolve("work").toRealPath();
  }

  private Session transcript(Object... rows) throws IOException {
    Path folder =
        root.resolve("home/.claude/projects/" + work.toString().replaceAll("[^a-zA-Z0-9]", "-"));
    String id = UUID.randomUUID().toString();
    Files.writeString(
        Files.createDirectories(folder).resolve(id + ".jsonl"),
        Stream.of(rows).map(row -> row + "\n").collect(Collectors.joining()));
    return Session.of("claude", id);
  }

  private Json user(String id, @Nullable String parent, String text) {
    return object(
        "type",
        "user",
        "uuid",
        id,
        "parentUuid",
        parent,
        "cwd",
        work,
        "message",
        object("content", text));
  }

  private Json assistant(String id, String parent, String text) {
    return user(id, parent, "")
        .with("type", "assistant")
        .with("message", object("content", List.of(object("type", "text", "text", text))));
  }

  @Test
  void aTitleIsTheGivenNameOrElseTheFirstPrompt() throws Exception {
    Json bulk = assistant("b", "a", "x".repeat(100_000));
    transcript(
        user("a", null, "Ignored"), bulk, object("type", "custom-title", "customTitle", "Named"));
    transcript(
        user("m", null, "Caveat").with("isMeta", true),
        bulk,
        user("a", "m", "First\nprompt"),
        bulk);
    transcript(user("a", null, "Another directory's").with("cwd", work + "-"));
    transcript(object("type", "queue-operation"));

    assertThat(agent.sessions())
        .extracting(SessionInfo::title)
        .containsExactlyInAnyOrder("Named", "First prompt");
    assertThat(replay.turns).isEmpty();
  }

  @Test
  void aHistoryLeavesOutWhatWasRewoundAndTellsOfDamage() throws Exception {
    Session session =
        transcript(
            user("1", null, "One"),
            assistant("2", "1", "Uno"),
            user("3", "2", "Rewound"),
            assistant("4", "3", "Rewound"),
            user("5", "2", "Two"),
            "{\"type\":\"assistant\",\"uuid\":\"6\",\"mess",
            user("7", "6", "Three"));

    assertThat(agent.history(session))
        .extracting(
            event -> event instanceof Event.Warning ? "Warning" : event.toJson().string("text"))
        .containsExactly("One", "Uno", "Two", "Three", "Warning");
  }

  @Test
  void aForkNeedsAMessageOfTheUsers() throws Exception {
    Session session = transcript(user("1", null, "One"), assistant("2", "1", "Uno"));

    assertThat(Replay.ending(replay.run(Prompt.of("Go").forking(session, "2"))))
        .isEqualTo("INVALID_REQUEST");
    assertThat(replay.run(Prompt.of("Go").forking(session, "1")).isCompleted()).isTrue();
    assertThat(replay.turns.get(0).arguments())
        .noneMatch(argument -> argument.startsWith("--resume"));
  }
}
