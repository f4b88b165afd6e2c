package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The help that one agent stores for the next, under agentcli's sandbox and under Codex's. */
@Tag("real")
class StoredHelpOnCliTest {
  @ParameterizedTest
  @EnumSource(names = {"CLAUDE", "CODEX"})
  void aNewAgentAsksForNoHelpAndItsCommandsInTheHomeCannotChangeIt(RealCli cli) throws Exception {
    try (Bench bench = new Bench(cli)) {
      Path home = bench.home.path();
      String version = bench.firstAgent().build().status().version();
      Path stored = home.resolve(".agentcli-cache/" + cli.engine + ".help");
      // The mark shows where the next agent has its version from.
      String before = Files.readString(stored).replace(version, version + "-stored");
      FileTime stamp = Files.getLastModifiedTime(stored);
      Files.setLastModifiedTime(Files.writeString(stored, before), stamp);
      bench.model.enqueue(
          Reply.shell(
              "touch ran; echo x >> %s; touch .agentcli-cache/new; mv .agentcli-cache moved"
                  .formatted(stored)),
          Reply.text("done"));
      Agent agent = bench.firstAgent().directory(home).access(Access.WORKSPACE_WRITE).build();

      TurnResult result = agent.run("Go");

      assertThat(result.text()).isEqualTo("done");
      assertThat(result.cliVersion()).isEqualTo(version + "-stored");
      assertThat(home.resolve("ran")).exists();
      assertThat(stored).hasContent(before);
      assertThat(stored.resolveSibling("new")).doesNotExist();

      assertThat(bench.firstAgent().build().status().version()).isEqualTo(version);
    }
  }
}
