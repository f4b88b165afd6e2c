package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.Commands;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What an administrator has set for the machine, in a copy of /etc that only this JVM sees. */
@Tag("real")
class ManagedConfigurationTest {
  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
  void denyRulesBindCommands(PinnedCli cli) throws Exception {
    assertThat(Path.of("/proc/1/cmdline"))
        .as("the first process; run this tier with .ci/real")
        .content()
        .contains("\0isolate\0");
    try (CliBench bench = cli.bench()) {
      bench.file("denied.pem", "DENIED-CANARY");
      bench.file("open.txt", "OPEN-CANARY");
      for (Map.Entry<String, Object> file : policy(cli, bench).entrySet()) {
        bench.file("../etc/" + file.getKey(), file.getValue());
      }
      Queue<Reply> replies =
          new ConcurrentLinkedQueue<>(
              List.of(
                  Reply.shell("cat denied.p?m; cat open.txt"),
                  Reply.shell("uname && printf 'forbidden-%s' 2")));
      bench.model.fallback(
          request ->
              request.body().list("tools").isEmpty() || replies.isEmpty()
                  ? Reply.text("done")
                  : replies.remove());
      String etc = bench.root.resolve("etc").toString();
      // An ordinary user cannot read all of it.
      shell("cp -an /etc/. \"$0\"; mount --bind \"$0\" /etc", etc);
      try {
        TurnResult result =
            bench
                .agent()
                .access(Access.WORKSPACE_WRITE)
                .commands(Commands.REQUIRED)
                .build()
                .run("Go");

        assertThat(result.text()).as("%s", result).isEqualTo("done");
        assertThat(replies).isEmpty();
        assertThat(List.of("OPEN-CANARY", "DENIED-CANARY", "forbidden-2"))
            .filteredOn(bench::modelSaw)
            .containsExactly("OPEN-CANARY");
      } finally {
        shell("umount --lazy \"$0\"", "/etc");
      }
    }
  }

  @Test
  void soDoThoseThatClaudeFetchesInItsFirstTurn() throws Exception {
    try (StoredLogin login = new StoredLogin(PinnedCli.CLAUDE)) {
      Path credentials = login.home.resolve(".claude/.credentials.json");
      Json account = Json.parse(Files.readString(credentials)).get("claudeAiOauth");
      login.file(
          credentials.toString(),
          object("claudeAiOauth", account.with("subscriptionType", "enterprise")));
      login.vendor.on(
          "/claude_code/settings",
          object("uuid", "1", "checksum", "sha256:1", "settings", denying("Read(*.pem)")));
      login.bench.file("denied.pem", "DENIED-CANARY");
      login.bench.file("open.txt", "OPEN-CANARY");
      login.bench.model.enqueue(Reply.shell("cat denied.p?m open.txt"), Reply.text("done"));

      assertThat(login.agent().build().run("Go").text()).isEqualTo("done");

      assertThat(List.of("OPEN-CANARY", "DENIED-CANARY"))
          .filteredOn(login.bench::modelSaw)
          .containsExactly("OPEN-CANARY");
    }
  }

  private static Map<String, Object> policy(PinnedCli cli, CliBench bench) {
    return switch (cli) {
      case CLAUDE ->
          Map.of(
              "claude-code/managed-settings.json", denying("Read(/*.pem)"),
              "claude-code/managed-settings.d/more.json", denying("Bash(uname:*)"));
      case CODEX ->
          Map.of(
              "codex/requirements.toml",
              """
              permissions.filesystem.deny_read = [%s]
              rules.prefix_rules = [{pattern = [{token = "uname"}], decision = "forbidden"}]
              """
                  .formatted(Json.of(bench.workspace.resolve("denied.pem").toString())));
      case OPENCODE_1, OPENCODE_2 ->
          Map.of(
              "opencode/opencode.json",
              object(
                  "permission",
                  object("read", object("*.pem", "deny"), "bash", object("uname*", "deny"))));
      case COPILOT ->
          Map.of("github-copilot/managed-settings.json", denying("Read(/*.pem)", "Shell(uname *)"));
      case GEMINI ->
          Map.of(
              "gemini-cli/policies/managed.toml",
              """
              [[rule]]
              toolName = "read_file"
              argsPattern = '\\.pem"'
              decision = "deny"
              priority = 10

              [[rule]]
              toolName = "run_shell_command"
              commandPrefix = "uname"
              decision = "deny"
              priority = 10
              """);
    };
  }

  private static Json denying(String... rules) {
    return object("permissions", object("deny", List.of(rules)));
  }

  private static void shell(String script, String argument)
      throws IOException, InterruptedException {
    Process process =
        new ProcessBuilder("sh", "-c", script, argument).redirectErrorStream(true).start();
    byte[] output = process.getInputStream().readAllBytes();
    assertThat(process.waitFor()).as(new String(output, UTF_8)).isZero();
  }
}
