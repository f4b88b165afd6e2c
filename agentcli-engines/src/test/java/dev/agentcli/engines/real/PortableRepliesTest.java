package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One reply does the same on every CLI, through the CLI's own tools. */
@Tag("real")
class PortableRepliesTest {
  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
  void readsWritesAndRuns(PinnedCli cli) throws Exception {
    try (CliBench bench = cli.bench()) {
      Path notes = bench.workspace.resolve("notes.txt");
      bench.model.enqueue(
          Reply.read(bench.file("it's.txt", "READ-CANARY"))
              .andWrite(notes, "one\n\n'two'\n")
              .andShell("printf 'ran-%s' 42"),
          Reply.text("done"));

      TurnResult result =
          bench.agent().environment("IS_SANDBOX", "1").access(Access.FULL).build().run("Go");

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.modelSaw("READ-CANARY")).as("the file was read").isTrue();
      assertThat(bench.modelSaw("ran-42")).as("the command ran").isTrue();
      assertThat(notes).content().isEqualTo("one\n\n'two'\n");
    }
  }
}
