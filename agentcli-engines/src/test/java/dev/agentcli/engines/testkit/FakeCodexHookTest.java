package dev.agentcli.engines.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.ToolDecision;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.FakeAgent;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class FakeCodexHookTest {
  @RegisterExtension final FakeAgent fake = FakeAgent.of("codex");

  @Test
  void theHookStopsOnePatchAndLetsAnotherThrough(@TempDir Path directory) {
    fake.next().writesFile("vetoed.txt", "No").writesFile("plain.txt", "Yes").says("Done");

    TurnResult result =
        fake.agent()
            .directory(directory)
            .access(Access.WORKSPACE_WRITE)
            .beforeTool(
                call ->
                    call.paths().get(0).endsWith("vetoed.txt")
                        ? ToolDecision.deny("Not that one")
                        : ToolDecision.proceed())
            .build()
            .run("Write");

    assertThat(result.denials()).hasSize(1);
    assertThat(directory.toFile().list()).containsExactly("plain.txt");
  }
}
