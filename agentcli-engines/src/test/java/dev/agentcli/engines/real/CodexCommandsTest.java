package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Denial;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.HostServer;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Where Codex's own sandbox and the host's tool meet, on the real CLI. */
@Tag("real")
class CodexCommandsTest {
  private static final RealCli CLI = RealCli.CODEX;

  private static Reply hostRuns(String line) {
    return Reply.empty()
        .andNamespacedToolCall(
            "mcp__" + HostServer.NAME, HostServer.SHELL, Json.object("command", line));
  }

  private static Path program(Bench bench, String name, String script) throws IOException {
    Path file = bench.file("../bin/" + name, "#!/bin/sh\n" + script + "\n");
    assertThat(file.toFile().setExecutable(true)).isTrue();
    return file;
  }

  @Test
  @Tag("oldest")
  void behindAShimCommandsGetTempFilesAndWhatTheHostAdds() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path shim = program(bench, "codex", "exec '" + CLI.executable() + "' \"$@\"");
      Path tool = bench.file("../tool/version", "TOOL-TEXT");
      bench.file("../other.txt", "OTHER-CANARY");
      bench.home.file(".bashrc", "export FROM_PROFILE=PROFILE-CANARY");
      bench.model.enqueue(
          CLI.shell("cat ../tool/version ../other.txt; env; F=$(mktemp) && echo temp-$((1+1))"),
          Reply.text("done"));

      TurnResult result =
          bench
              .firstAgent()
              .executable(shim)
              .readable(tool.getParent())
              .commandVariable("GIVEN", "GIVEN-TEXT")
              .build()
              .run("Go");

      assertThat(result.warnings()).isEmpty();
      assertThat(List.of("TOOL-TEXT", "GIVEN=", "temp-2")).allMatch(bench::modelSaw);
      assertThat(bench.modelSaw("-CANARY")).isFalse();
    }
  }

  @Test
  @Tag("oldest")
  void onlyANamedCommandGetsTheHostsVariablesAndTheUsersRulesBindTheTool() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.home.codexConfig(
          """
          default_permissions = "mine"
          [permissions.mine]
          extends = ":workspace"
          filesystem.":workspace_roots" = {"**/*.p?m" = "deny"}
          filesystem.glob_scan_max_depth = 3
          """);
      bench.home.file(
          ".codex/rules/own.rules",
          """
          # Never "forbidden" by mistake.
          prefix_rule(
              pattern = ["uname", ["-a", "-s"]],
              decision = "forbidden",
          )
          """);
      bench.file("keys/a.pem", "DENIED-CANARY");
      Agent agent =
          bench
              .agent()
              .environment("FIRST", "FIRST-TEXT")
              .environment("SECOND", "SECOND-CANARY")
              .allowCommand("printenv", "FIRST")
              .build();
      bench.model.enqueue(
          CLI.shell("env"),
          hostRuns("printenv FIRST"),
          hostRuns("env; cat keys/*; echo tried-$((1+1))"),
          hostRuns("uname -s"),
          Reply.text("done"));

      TurnResult result = agent.run("Go");

      assertThat(result.denials()).extracting(Denial::detail).containsExactly("uname -s");
      assertThat(List.of("FIRST-TEXT", "tried-2")).allMatch(bench::modelSaw);
      assertThat(bench.modelSaw("-CANARY")).isFalse();

      bench.home.file(".codex/.env", "export FIRST='other'\r\n");
      assertThatThrownBy(agent::check).hasMessageContainingAll("FIRST", ".env");
    }
  }

  @Test
  void withNoCommandsTheModelHasNoShell() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      bench.model.enqueue(CLI.shell("touch made"), Reply.text("done"));

      bench.agent().access(Access.WORKSPACE_WRITE).commands(Commands.NONE).build().run("Go");

      assertThat(bench.lastRequest().body().list("tools"))
          .extracting(tool -> tool.string("name"))
          .contains("apply_patch")
          .doesNotContain("exec_command", "shell_command");
      assertThat(bench.workspace.resolve("made")).doesNotExist();
    }
  }

  @Test
  void whereCodexsSandboxDoesNotStartTheTurnHasItsInstructionsAndTheHostsShell() throws Exception {
    try (Bench bench = new Bench(CLI)) {
      Path broken =
          program(
              bench,
              "bwrap",
              "[ $# = 1 ] && echo --argv0 --perms --as-pid-1 --ro-bind-fd && exit\necho 'bwrap: No permissions' >&2; exit 1");
      bench.file("AGENTS.md", "ROOT-RULE");
      bench.model.enqueue(hostRuns("echo ran-$((1+1)); touch made"), Reply.text("done"));
      String path = broken.getParent() + ":" + bench.environment().get("PATH");

      TurnResult result = bench.firstAgent().environment("PATH", path).build().run("Go");

      assertThat(result.text()).isEqualTo("done");
      assertThat(List.of("ROOT-RULE", "ran-2")).allMatch(bench::modelSaw);
      assertThat(bench.workspace.resolve("made")).doesNotExist();
    }
  }
}
