package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Prompt;
import dev.agentcli.SlashCommand;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** OpenCode's commands and skills, which are found and expanded alike for both versions. */
class OpenCodeCommandsTest {
  private final FakeAgent fake = FakeAgent.of("opencode2");

  @TempDir Path root;

  @AfterEach
  void close() {
    fake.close();
  }

  private Path file(String path, String text) throws IOException {
    Path file = root.resolve(path);
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  private Agent.Builder agent() {
    return fake.agent()
        .directory(root.resolve("work"))
        .environment("XDG_CONFIG_HOME", root.resolve("config").toString());
  }

  private String sent(Conversation chat, Prompt prompt) {
    fake.next().says("Done");
    assertThat(chat.run(prompt).text()).isEqualTo("Done");
    return fake.calls().get(fake.calls().size() - 1).prompt();
  }

  @Test
  void theRepositorysAreListedUnlessItIsUntrusted() throws IOException {
    file(
        "config/opencode/opencode.json",
        """
        {"command": {"own": {"template": "Mine"}}, "skills": {"paths": ["near"]},
         "permission": {"skill": {"barred": "deny"}}}
        """);
    file("config/opencode/skills/folder/SKILL.md", "---\nname: tidy\n---\nTidy");
    file("config/opencode/skills/barred/SKILL.md", "Barred");
    file("work/near/nearby/SKILL.md", "Near");
    file("work/.claude/skills/ship/SKILL.md", "Ship");
    file("work/opencode.json", "{\"commands\": {\"set\": {\"template\": \"Set\"}}}");
    file(
        "work/.opencode/commands/git/log.md",
        "\uFEFF---\r\ndescription: 'Logs: all'\r\n---\r\nLog\r\n");
    Files.createSymbolicLink(root.resolve("work/.opencode/commands/out.md"), file("secret", "Key"));

    try (Conversation chat = agent().build().open()) {
      assertThat(chat.commands())
          .contains(new SlashCommand("git/log", "Logs: all", ""))
          .map(SlashCommand::name)
          .containsExactly("git/log", "nearby", "own", "set", "ship", "tidy");
    }
    try (Conversation chat = agent().untrusted(true).build().open()) {
      assertThat(chat.commands()).map(SlashCommand::name).containsExactly("own", "tidy");
      assertThat(Replay.ending(chat.run(Prompt.command("set", "")))).isEqualTo("INVALID_REQUEST");
    }
    assertThat(fake.calls()).isEmpty();
  }

  @Test
  void aTemplateBecomesAnOrdinaryPrompt() throws IOException {
    file(
        "config/opencode/opencode.json",
        "{\"command\": {\"own\": {\"template\": \"{file:own.txt}\"}}}");
    file("config/opencode/own.txt", "/mine");
    file("work/.opencode/command/move.md", "From $1 to $2 ($ARGUMENTS)");
    file("work/.opencode/command/diff.md", "---\nagent: other\n---\nSee !`git diff`");

    try (Conversation chat = agent().build().open()) {
      assertThat(sent(chat, Prompt.command("move", "'a b' $1 d")))
          .isEqualTo("From a b to $1 d ('a b' $1 d)");
      assertThat(sent(chat, Prompt.command("own", "now"))).isEqualTo("\u2060/mine\n\nnow");
      assertThat(sent(chat, Prompt.command("move", "a").planning()))
          .startsWith("From a to  (a)\n\n<planning>");
      fake.next().says("Done");
      assertThat(chat.run(Prompt.command("diff", "")).warnings())
          .singleElement()
          .asString()
          .contains("'agent'", "shell commands");
    }
  }
}
