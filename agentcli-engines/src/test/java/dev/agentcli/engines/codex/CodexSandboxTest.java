package dev.agentcli.engines.codex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.testkit.FakeAgent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the fake Codex is told about repositories inside a directory that may be written. */
class CodexSandboxTest {
  @RegisterExtension final FakeAgent fake = FakeAgent.of("codex");
  @TempDir Path directory;

  @Test
  void aRepositoryThatAppearsBetweenTurnsTakesANewProcess() throws IOException {
    Files.createDirectory(directory.resolve(".git"));
    fake.next().says("Two");
    fake.next().says("Three");

    try (Conversation chat = writer().open()) {
      assertThat(chat.run("Go").text()).isEqualTo("Two");
      Path submodule = Files.createDirectory(directory.resolve("lib")).toRealPath().resolve(".git");
      Files.writeString(submodule, "gitdir: ../.git/modules/lib");

      assertThat(chat.run("Go").text()).isEqualTo("Three");
      assertThat(fake.calls().get(1).pid()).isNotEqualTo(fake.calls().get(0).pid());
    }
  }

  @Test
  void oneThatNoRuleCanNameIsRefused() throws IOException {
    Files.createDirectories(directory.resolve("lib[old]/.git"));

    assertThatThrownBy(() -> writer().run("Go"))
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("lib[old]");
  }

  private Agent writer() {
    return fake.agent().directory(directory).access(Access.WORKSPACE_WRITE).build();
  }
}
