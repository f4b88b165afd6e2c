package dev.agentcli.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Failure;
import dev.agentcli.testkit.Call;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

  private Invocation chat(String name) {
    return Invocation.of(
        "", "chat", Invocation.on(fake, directory), "--chats", chats, "--name", name);
  }
}
