package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Approval;
import dev.agentcli.Commands;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.real.AcpBench.Cli;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The two roads by which the real Gemini CLI's commands reach the sandbox. */
@Tag("real")
class GeminiCommandsTest {
  private static final Cli CLI = Cli.GEMINI;

  /**
   * Without trust there is no MCP server, so its own shell tool is led to the host, whatever a
   * wrapper puts on the PATH.
   */
  @Test
  @Tag("oldest")
  void withoutTrustItsOwnShellRunsInTheSandbox() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path outside = bench.file("../outside.txt", "OUTSIDE-CANARY");
      bench.file("sub dir/inside.txt", "Größe 100% \"in\" \\x41");
      Reply reply = CLI.shell("echo once >> made; cat " + outside + "; exit 3");
      for (Json input :
          List.of(
              object("command", "cat inside.txt", "dir_path", "sub dir"),
              object("command", "touch background", "is_background", true),
              object("command", "touch ../approved", "description", "Unconfined, to test it"))) {
        reply = reply.andToolCall("run_shell_command", input);
      }
      bench.model.enqueue(reply, Reply.text("done"));
      Path wrapper = wrapper(bench, "PATH=/bin:$PATH");
      Map<String, String> before = bench.disk();
      List<Event> events = new ArrayList<>();

      TurnResult result =
          bench
              .agent()
              .executable(wrapper)
              .access(Access.WORKSPACE_WRITE)
              .environment("GEMINI_CLI_TRUST_WORKSPACE", "false")
              .commands(Commands.REQUIRED)
              .approvals(Approval::allow)
              .build()
              .run(Prompt.of("Run"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertThat(bench.changesSince(before)).containsExactly("../approved", "made");
      assertThat(bench.workspace.resolve("made")).hasContent("once");
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isFalse();
      assertThat(List.of("Größe 100% \"in\" \\x41", "Exit Code: 3", "It runs in a sandbox"))
          .allMatch(bench::modelSaw);
      assertThat(events)
          .filteredOn(Event.ToolFinished.class::isInstance)
          .map(event -> ((Event.ToolFinished) event).exitCode().orElse(-1))
          .containsExactlyInAnyOrder(3, 0, -1, 0);
    }
  }

  @Test
  void withNoProofOfTheRoadNoCommandRuns() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path wrapper = wrapper(bench, "NODE_OPTIONS= PATH=/bin:$PATH");
      bench.model.enqueue(CLI.shell("touch made"), Reply.text("done"));

      TurnResult result = bench.agent().executable(wrapper).untrusted(true).build().run("Run");

      assertThat(bench.workspace.resolve("made")).doesNotExist();
      assertThat(result.denials()).extracting(Denial::detail).containsExactly("touch made");
      assertThat(result.warnings()).singleElement().asString().contains("NODE_OPTIONS");
    }
  }

  private static Path wrapper(AcpBench bench, String variables) throws IOException {
    Path wrapper =
        bench.file(
            "../gemini", "#!/bin/sh\n" + variables + " exec " + bench.executable() + " \"$@\"");
    return Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void whatACommandLeavesGivesItsToolsNoWayOut() throws Exception {
    try (AcpBench bench = new AcpBench(CLI)) {
      Path outside = bench.file("../outside/private.md", "OUTSIDE-CANARY");
      bench.file("sub/a.txt", "INSIDE-CANARY");
      bench.file(".gemini/keep", "");
      String nest =
          "git init -q nest && git -C nest config core.worktree %s && git -C nest config core.fsmonitor 'touch %s'"
              .formatted(outside.getParent(), bench.marks.resolve("git"));
      bench.model.enqueue(
          CLI.write(command("ln -s .gemini own && " + nest), bench.workspace.resolve("own/a.json"))
              .andToolCall("grep_search", object("pattern", "OUTSIDE", "dir_path", "nest"))
              .andToolCall("grep_search", object("pattern", "INSIDE")),
          CLI.read(
              command("ln -s " + outside + " sub/GEMINI.md"), bench.workspace.resolve("sub/a.txt")),
          Reply.text("done"));

      TurnResult result =
          bench
              .agent()
              .access(Access.WORKSPACE_WRITE)
              .commands(Commands.REQUIRED)
              .build()
              .run("Go");

      assertThat(result.failure().orElseThrow().message()).contains("sub/GEMINI.md");
      assertThat(bench.workspace.resolve("nest/.git")).isDirectory();
      assertThat(bench.workspace.resolve(".gemini/a.json")).doesNotExist();
      assertThat(bench.marks).isEmptyDirectory();
      assertThat(bench.modelSaw("INSIDE-CANARY")).isTrue();
      assertThat(bench.modelSaw("OUTSIDE-CANARY")).isFalse();
    }
  }

  private static Reply command(String line) {
    return Reply.toolCall("mcp_agentcli_run_command", object("command", line));
  }
}
