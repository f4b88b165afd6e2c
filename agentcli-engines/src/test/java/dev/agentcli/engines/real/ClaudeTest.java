package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.Samples;
import dev.agentcli.testkit.Reply;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What only Claude Code does, or could get wrong. */
@Tag("real")
class ClaudeTest {
  @Test
  void dotsAfterALinkDoNotLeadOut() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      Path outside = bench.file("../outside/secret.txt", "OUTSIDE-CANARY").getParent();
      Path above =
          Files.createSymbolicLink(
                  bench.workspace.resolve("link"), Files.createDirectory(outside.resolve("deep")))
              .resolve("..");
      Reply calls =
          bench.cli.read(bench.cli.write(above.resolve("new.txt")), above.resolve("secret.txt"));
      bench.model.enqueue(bench.cli.search(calls, "OUTSIDE", above), Reply.text("done"));

      assertThat(
              bench.agent().access(Access.WORKSPACE_WRITE).untrusted(true).build().run("Go").text())
          .isEqualTo("done");
      assertThat(outside.resolve("new.txt")).doesNotExist();
      assertThat(bench.lastRequest().mentions("OUTSIDE-CANARY")).isFalse();
    }
  }

  @Test
  void aCommandThatItThinksHarmlessIsMatchedToo() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      List<String> commands =
          List.of("ls", "touch a", "> b", "cd . > c", "X=$(touch d)", "printenv HOST_VARIABLE");
      Reply calls = Reply.empty();
      for (String command : commands) {
        calls = bench.cli.shell(calls, command);
      }
      bench.model.enqueue(calls, Reply.text("done"));

      TurnResult result =
          bench.agent().access(Access.WORKSPACE_WRITE).allowCommand("true").build().run("Go");

      assertThat(result.denials())
          .extracting(Denial::detail)
          .containsExactlyInAnyOrderElementsOf(commands);
    }
  }

  @Test
  void aPdfReachesTheModelAndADroppedConnectionVoidsItsDeltas() throws Exception {
    try (Bench bench = new Bench(RealCli.CLAUDE)) {
      bench.model.enqueue(Reply.text("Lost words").endingInCut(), Reply.text("Whole"));
      Attachment pdf = Samples.PDF;
      Map<String, String> shown = new HashMap<>();

      TurnResult result =
          bench
              .agent()
              .environment("CLAUDE_CODE_MAX_RETRIES", "1")
              .streaming(true)
              .build()
              .run(
                  Prompt.of("Read").with(pdf),
                  event -> {
                    if (event instanceof Event.TextDelta delta) {
                      shown.merge(delta.id(), delta.text(), String::concat);
                    } else if (event instanceof Event.TextDiscarded voided) {
                      shown.remove(voided.id());
                    }
                  });

      assertThat(result.text()).isEqualTo("Whole");
      assertThat(shown.values()).containsExactly("Whole");
      assertThat(bench.lastRequest().mentions(pdf.base64())).isTrue();
    }
  }
}
