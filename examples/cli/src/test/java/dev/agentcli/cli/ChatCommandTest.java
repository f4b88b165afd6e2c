package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.Session;
import dev.agentcli.SlashCommand;
import dev.agentcli.Usage;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ChatCommandTest {
  @RegisterExtension static FakeAgent fake = FakeAgent.of("claude");
  @TempDir Path directory;
  @TempDir Path chats;

  @Test
  void aChatIsSavedListedAndReopenedByName() throws IOException {
    fake.next().streams("Hel").streams("lo");
    fake.next().asksToWrite("new.txt", "text").says("Written");
    fake.next().fails(Failure.Kind.PROVIDER_ERROR);
    fake.next().says("Still here");

    Invocation first =
        Invocation.of(
            "/clear\n\nWrite\ny\nFail\n",
            "chat",
            Invocation.on(fake, directory),
            "--chats",
            chats,
            "--name",
            "my chat");
    Invocation second =
        Invocation.of(
            "Back\n/quit\nunread\n",
            "chat",
            "--executable",
            fake.executable(),
            "--chats",
            chats,
            "--name",
            "my chat");

    assertThat(first.exit()).isZero();
    assertThat(first.out()).isEqualToNormalizingNewlines("claude> Hello\nclaude> Written\n");
    assertThat(first.err()).contains("Allow?", "PROVIDER_ERROR");
    assertThat(directory.resolve("new.txt")).hasContent("text");
    assertThat(second.out())
        .containsSubsequence("you> /clear", "claude> Hello", "you> Fail", "claude> Still here");
    assertThat(fake.calls())
        .extracting(Call::prompt)
        .containsExactly("/clear", "Write", "Fail", "Back");
    assertThat(fake.calls().get(3).session()).isPresent();
    assertThat(fake.calls().get(3).directory()).isEqualTo(directory.toRealPath());
    assertThat(Invocation.of("", "chat", "--list", "--chats", chats).out())
        .startsWith("my chat\tclaude\t")
        .contains("7 messages");
  }

  @Test
  void anotherEngineStartsANewChatAndLeavesTheOld() throws IOException {
    String saved =
        "{\"version\":1,\"engine\":\"codex\",\"saved\":\"2026-01-01T00:00:00Z\",\"session\":null,\"messages\":[{\"from\":\"you\",\"text\":\"Old\"}]}";
    Files.writeString(chats.resolve("old.json"), saved);
    fake.next().says("New");

    Invocation chat =
        Invocation.of(
            "/engine nobody\nHi\n",
            "chat",
            Invocation.on(fake, directory),
            "--chats",
            chats,
            "--name",
            "old");

    assertThat(chat.err()).contains("old belongs to codex", "nobody");
    assertThat(chat.out()).doesNotContain("Old").contains("New");
    assertThat(chats.resolve("old.json")).hasContent(saved);
    assertThat(SavedChat.list(chats))
        .hasSize(2)
        .contains("old\tcodex\t2026-01-01T00:00:00Z\t1 messages");
  }

  @Test
  void aChatThatCannotBeOpenedIsLeftAsItIs() throws IOException {
    Files.writeString(chats.resolve("later.json"), "{\"version\":2}");
    assertThat(chat("later").err()).contains("a later version");
    assertThat(chats.resolve("later.json")).hasContent("{\"version\":2}");
    assertThat(chat("../escape").err()).contains("A chat's name");
    try (SavedChat open = SavedChat.open(chats, "busy", "claude")) {
      assertThat(chat(open.name).err()).contains("open in another terminal");
    }
  }

  @Test
  void aLineDuringATurnSteersItAndTheChatsOwnCommandWaits() {
    fake.next().says("Working").awaitsSteering().says("Steered");

    Invocation chat = typing("Go\n/help\nUse JUnit 5\n", "--steer");

    assertThat(fake.calls()).map(Call::prompt).containsExactly("Go");
    assertThat(fake.steering()).containsExactly("Use JUnit 5");
    assertThat(chat.err()).containsSubsequence("the model has got: Use JUnit 5", "/sessions");
    assertThat(Invocation.of("", "chat", "--list", "--chats", chats).out()).contains("3 messages");
  }

  @Test
  void questionsAreMenusAndAStatusLineFollowsTheTurn() {
    fake.next()
        .asks("Which?", "Red", "Blue")
        .asks("And now?", "Red", "Blue")
        .asks("Why?")
        .reportsQuota(
            new Quota(
                "five_hour",
                0.25,
                Optional.of(Duration.ofHours(5)),
                Optional.of(Instant.parse("2030-06-15T12:00:00Z"))))
        .uses(Usage.of(400, 100))
        .hasContextLimit(1000)
        .says("Done");

    Invocation chat = typing("Go\n2\n3 greens\n\n");

    assertThat(fake.answers()).containsExactly("Blue", "3 greens", "");
    assertThat(chat.err())
        .contains(
            "  1. Red", "  2. Blue", "context 500 tokens (50%) | five_hour 25%, resets 2030-06-1");
  }

  @Test
  void theChatsCommandsReachTheConversationAndAMistakeDoesNotEndIt() {
    fake.addCommand(new SlashCommand("review", "Reviews a folder", ""));
    fake.otherwise().says("Fine");

    Invocation chat =
        typing(
            "/model\n/access most\n/access workspace-write\n/plan Split it\n/model other\n/commands\n/run review src\n/compact\n");

    assertThat(chat.err())
        .containsSubsequence(
            "Type /model M", "'most' is not one of", "Reviews a folder", "was compacted");
    assertThat(fake.calls())
        .map(Call::access)
        .containsExactly(Access.READ_ONLY, Access.WORKSPACE_WRITE);
    assertThat(fake.calls().get(0).prompt()).contains("Split it");
    assertThat(fake.calls().get(1).prompt()).isEqualTo("/review src");
    assertThat(fake.calls().get(1).model()).hasValue("other");
  }

  /**
   * On Codex, since Claude's sessions are files in a home that the command line cannot be given.
   */
  @Test
  void aPastSessionIsPickedAndGoesOnWithItsHistory() {
    try (FakeAgent codex = FakeAgent.of("codex")) {
      codex.next().says("Long ago");
      codex.next().says("Again");
      Session past =
          codex.agent().directory(directory).build().run("Earlier").session().orElseThrow();

      Invocation chat =
          Invocation.of(
              "/access read-only\n/model other\n/sessions\n9\n/sessions\n1\nBack\n",
              "chat",
              Invocation.on(codex, directory),
              "--access=full",
              "--chats",
              chats);

      assertThat(chat.err()).containsPattern("1\\. .*Earlier");
      assertThat(chat.out())
          .isEqualToNormalizingNewlines("you> Earlier\ncodex> Long ago\ncodex> Again\n");
      assertThat(codex.calls().get(1).session()).hasValue(past.id());
      assertThat(codex.calls().get(1).access()).isEqualTo(Access.READ_ONLY);
      assertThat(codex.calls().get(1).model()).hasValue("other");
    }
  }

  @Test
  void aPastSessionThatCannotBeOpenedLeadsBackToTheChat() throws IOException {
    try (FakeAgent codex = FakeAgent.of("codex")) {
      codex.otherwise().says("Fine");
      try (Conversation elsewhere = codex.agent().directory(directory).build().open()) {
        elsewhere.run("Earlier");

        Invocation chat =
            Invocation.of(
                "/sessions\n1\nStill here\n",
                "chat",
                Invocation.on(codex, directory),
                "--chats",
                chats,
                "--name=mine");

        assertThat(chat.exit()).as(chat.err()).isZero();
        assertThat(chat.err()).containsSubsequence("Chat mine", "agentcli: ", "Chat mine");
        assertThat(codex.calls()).map(Call::prompt).containsExactly("Earlier", "Still here");
        assertThat(SavedChat.list(chats)).singleElement().asString().startsWith("mine\t");
      }
    }
  }

  @Test
  void belowFullThePersonIsAskedAgainAndNoTypedLineIsLost() {
    fake.next().says("Working").awaitsSteering().says("Steered");
    fake.next().asksToWrite("new.txt", "text").says("Written");

    Invocation chat =
        typing("Go\n/access read-only\n/help\nFaster\n", "--access=full", "--steer", "--name=a");
    Invocation back = typing("/access read-only\nWrite\ny\n", "--access=full", "--name=a");

    assertThat(chat.err()).containsSubsequence("claude, read-only in", "/sessions");
    assertThat(back.err()).contains("Allow?");
    assertThat(back.out()).containsOnlyOnce("you> Go");
    assertThat(directory.resolve("new.txt")).hasContent("text");
    assertThat(fake.calls().get(1).session()).isPresent();
  }

  @Test
  void anApprovalPolicyIsRefusedAtFullOnlyAtTheStart() {
    assertThat(typing("", "--approve=no", "--access=full").err()).contains("At FULL nothing asks");
    try (FakeAgent codex = FakeAgent.of("codex")) {
      codex.otherwise().says("Fine");
      Invocation chat =
          Invocation.of(
              "First\n/access full\n/sessions\n1\nSecond\n",
              "chat",
              Invocation.on(codex, directory),
              "--approve=no",
              "--chats",
              chats);

      assertThat(chat.exit()).as(chat.err()).isZero();
      assertThat(codex.calls()).map(Call::access).containsExactly(Access.READ_ONLY, Access.FULL);
    }
  }

  @Test
  void chatsThatBeginTogetherGetTheirOwnNames() throws IOException {
    try (SavedChat first = SavedChat.begin(chats, "now", "claude");
        SavedChat second = SavedChat.begin(chats, "now", "claude")) {
      assertThat(List.of(first.name, second.name)).containsExactly("now", "now-2");
    }
  }

  @Test
  void anyNameAndAnyTextAreSaved() throws IOException {
    try (SavedChat saved = SavedChat.open(chats, "caf\u00e9", "claude")) {
      saved.add("claude", "Half an emoji: \ud83d");
      saved.save(Optional.empty());
    }

    assertThat(SavedChat.list(chats))
        .singleElement()
        .asString()
        .startsWith("caf\u00e9\t")
        .endsWith("1 messages");
  }

  @Test
  void aStepInTheMiddleOfAStreamedMessageDoesNotRepeatIt() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    PrintStream screen = new PrintStream(out, true, UTF_8);
    ChatView view =
        new ChatView(
            new Console(InputStream.nullInputStream(), screen, screen, false),
            fake.agent().directory(directory).build());

    view.accept(new Event.TextDelta("1", "Hello", Optional.empty(), Json.MISSING));
    view.accept(new Event.ToolOutput("2", "built", Optional.empty(), Json.MISSING));
    view.accept(new Event.Message("1", "Hello", Optional.empty(), Json.MISSING));

    assertThat(out.toString(UTF_8).lines()).containsExactly("claude> Hello", "    | built");
  }

  private Invocation typing(String lines, String... options) {
    return Invocation.of(
        lines, "chat", Invocation.on(fake, directory), "--chats", chats, List.of(options));
  }

  private Invocation chat(String name) {
    return Invocation.of(
        "", "chat", Invocation.on(fake, directory), "--chats", chats, "--name", name);
  }
}
