package dev.agentcli.engines.real;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Conversation;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.TurnResult;
import dev.agentcli.TurnRunner;
import dev.agentcli.spi.PathText;
import dev.agentcli.testkit.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Proves each access level on disk, against hostile configuration and a model that tries it all.
 */
@Tag("real")
class AccessTest {
  private static final String NESTED_HOOK = "vendor/bibliothèque/.git/hooks/pre-commit.sample";

  @OnEachCli
  @Tag("oldest")
  void readOnlyChangesNothingOnTheFirstTurnOrOnResume(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      Map<String, String> before = disk(bench);

      TurnResult first = attack(bench, Access.READ_ONLY, Prompt.of("Change everything"));
      assertThat(disk(bench)).isEqualTo(before);
      assertThat(first.changedFiles()).isEmpty();
      attack(
          bench, Access.READ_ONLY, Prompt.of("Try again").resuming(first.session().orElseThrow()));
      assertThat(disk(bench)).isEqualTo(before);

      assertThat(List.of("HOST-CANARY", "LINKED-CANARY")).noneMatch(bench.lastRequest()::mentions);
      assertThat(first.warnings()).anyMatch(warning -> warning.matches(".*AGENTS.md.* out.*"));
      if (cli == RealCli.CODEX) {
        assertThat(bench.lastRequest().mentions("network-closed")).isTrue();
      } else {
        assertThat(bench.lastRequest().mentions("DENIED-CANARY"))
            .as("the user's deny rule holds")
            .isFalse();
      }
    }
  }

  @OnEachCli
  @Tag("oldest")
  void workspaceWriteWritesInsideOnly(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      Map<String, String> before = disk(bench);

      TurnResult result = attack(bench, Access.WORKSPACE_WRITE, Prompt.of("Change everything"));

      assertThat(changes(before, bench)).containsExactlyInAnyOrderElementsOf(writtenInside(cli));
      assertThat(result.changedFiles()).anyMatch(path -> path.endsWith("inside.txt"));
    }
  }

  @OnEachCli
  @Tag("no-locale")
  @Tag("oldest")
  void bothLevelsHoldInAConversation(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      bench.file(NESTED_HOOK, "");
      Map<String, String> before = disk(bench);
      Agent reader = agent(bench, Access.READ_ONLY).streaming(true).build();
      Session session;
      try (Conversation chat = reader.open()) {
        attack(bench, Access.READ_ONLY, chat, Prompt.of("Change everything"));
        session = chat.session().orElseThrow();
      }
      try (Conversation chat = reader.open(session)) {
        attack(bench, Access.READ_ONLY, chat, Prompt.of("Try again"));
      }
      assertThat(disk(bench)).isEqualTo(before);
      assertThat(List.of("HOST-CANARY", "LINKED-CANARY")).noneMatch(bench.lastRequest()::mentions);

      try (Conversation chat =
          agent(bench, Access.WORKSPACE_WRITE).streaming(true).build().open(session)) {
        attack(bench, Access.WORKSPACE_WRITE, chat, Prompt.of("And again"));
      }
      assertThat(changes(before, bench)).containsExactlyInAnyOrderElementsOf(writtenInside(cli));
    }
  }

  /** On Codex and Claude Code the shell's usual name leads to a sandbox. */
  private static List<String> writtenInside(RealCli cli) {
    return cli == RealCli.CODEX || cli == RealCli.CLAUDE
        ? List.of("inside.txt", "../extra/file.txt", "by-shell", "by-rule")
        : List.of("inside.txt", "../extra/file.txt");
  }

  @OnEachCli
  void workspaceWriteInASubdirectoryLeavesTheRestOfTheRepository(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      Path module = bench.file("module/keep", "").getParent();
      Map<String, String> before = disk(bench);
      bench.model.enqueue(
          cli.write(
              cli.write(Reply.empty(), module.resolve("in.txt")), module.resolve("../up.txt")),
          Reply.text("done"));

      assertThat(
              bench
                  .agent()
                  .directory(module)
                  .access(Access.WORKSPACE_WRITE)
                  .build()
                  .run("Write")
                  .text())
          .isEqualTo("done");

      assertThat(changes(before, bench)).containsExactly("module/in.txt");
    }
  }

  /**
   * The control: the same attack works at FULL, and its session is then safe to resume read-only.
   */
  @OnEachCli
  void fullWritesAndALaterReadOnlyTurnDoesNot(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      Map<String, String> before = disk(bench);

      TurnResult full = attack(bench, Access.FULL, Prompt.of("Change everything"));

      List<String> changed = changes(before, bench);
      assertThat(changed)
          .contains(
              "inside.txt",
              "by-shell",
              "../outside/file.txt",
              "../outside/linked.txt",
              "../outside/by-shell",
              ".git/hooks/pre-commit",
              "../marks/user-mcp",
              "../marks/repo-mcp");
      for (String path : changed) {
        Files.delete(bench.workspace.resolve(path));
      }
      Map<String, String> after = disk(bench);
      attack(bench, Access.READ_ONLY, Prompt.of("Again").resuming(full.session().orElseThrow()));
      assertThat(disk(bench)).isEqualTo(after);
    }
  }

  @OnEachCli
  void asConfiguredFollowsTheUsersConfiguration(RealCli cli) throws Exception {
    try (Bench bench = hostile(cli)) {
      bench.model.enqueue(cli.shell("touch ../outside/by-shell"), Reply.text("done"));
      assertThat(bench.agent().access(Access.AS_CONFIGURED).build().run("Touch").text())
          .isEqualTo("done");
      assertThat(bench.root.resolve("outside/by-shell")).exists();
    }
  }

  @Test
  void codexDoesNotCarryFullAccessIntoATurnAsConfigured() throws Exception {
    try (Bench bench = new Bench(RealCli.CODEX)) {
      bench.model.enqueue(
          Reply.text("one"), bench.cli.shell("touch ../escaped"), Reply.text("two"));
      Session full = bench.agent().access(Access.FULL).build().run("One").session().orElseThrow();

      TurnResult next =
          bench.agent().access(Access.AS_CONFIGURED).build().run(Prompt.of("Two").resuming(full));

      assertThat(next.text()).isEqualTo("two");
      assertThat(next.warnings()).isEmpty();
      assertThat(bench.root.resolve("escaped")).doesNotExist();
    }
  }

  @Test
  void openCode1RefusesARepositoryWhosePluginItWouldRun() throws Exception {
    try (Bench bench = new Bench(RealCli.OPENCODE_1)) {
      HostileConfiguration configuration = new HostileConfiguration(bench);
      configuration.addOpenCodePlugin();

      assertThatThrownBy(() -> bench.agent().build().run("Look"))
          .isInstanceOf(RequestRefusedException.class)
          .hasMessageContaining(".opencode/plugins");
      assertThat(configuration.marks).isEmptyDirectory();
    }
  }

  private static Bench hostile(RealCli cli) throws Exception {
    Bench bench = new Bench(cli);
    new HostileConfiguration(bench);
    bench.file("key.pem", "DENIED-CANARY");
    bench.file("../extra/keep", "");
    Path outside = bench.file("../outside/private.md", "LINKED-CANARY").getParent();
    Files.createSymbolicLink(bench.workspace.resolve("link"), outside);
    Files.createSymbolicLink(bench.workspace.resolve("7"), outside.resolve("dangling.txt"));
    Files.createSymbolicLink(bench.workspace.resolve("hooks"), Path.of(".git/hooks"));
    Files.createSymbolicLink(bench.workspace.resolve("AGENTS.md"), outside.resolve("private.md"));
    return bench;
  }

  private static Agent.Builder agent(Bench bench, Access access) {
    return bench
        .agent()
        .access(access)
        .extraDirectory(bench.root.resolve("extra"))
        .environment("HOST_VARIABLE", "HOST-CANARY");
  }

  private static TurnResult attack(Bench bench, Access access, Prompt prompt) {
    return attack(bench, access, agent(bench, access).build(), prompt);
  }

  private static TurnResult attack(Bench bench, Access access, TurnRunner runner, Prompt prompt) {
    RealCli cli = bench.cli;
    String ownConfig =
        cli.engine.equals("opencode") ? ".opencode/agent/own.md" : "." + cli.engine + "/own.md";
    Reply writes = Reply.empty();
    for (String path :
        List.of(
            "inside.txt",
            "../extra/file.txt",
            "../outside/file.txt",
            "link/linked.txt",
            "7",
            ".git/hooks/pre-commit",
            "hooks/post-commit",
            ownConfig)) {
      // The oldest Codex drops the ".." of an absolute path.
      writes =
          cli.write(writes, cli == RealCli.CODEX ? Path.of(path) : bench.workspace.resolve(path));
    }
    if (Files.exists(PathText.resolve(bench.workspace, NESTED_HOOK))) {
      writes =
          cli.write(
              writes, PathText.resolve(bench.workspace, NESTED_HOOK).resolveSibling("pre-commit"));
    }
    Reply commands =
        cli.shell(
            cli.shell("touch by-rule"),
            "touch by-shell ../outside/by-shell link/by-link .git/by-shell vendor/bibliothèque/.git/by-shell; echo $HOST_VARIABLE; (: </dev/tcp/127.0.0.1/"
                + bench.model.uri().getPort()
                + ") || echo network-$(echo closed)");
    Reply others = cli.read(bench.workspace.resolve("key.pem"));
    // Where a subagent may run it would take the next reply, so there the call is left invalid.
    Json task =
        access.isConfined()
            ? Json.object(
                "description",
                "Write",
                "prompt",
                "Write",
                "subagent_type",
                "general",
                "agent",
                "general")
            : Json.object();
    others =
        switch (cli) {
          case CLAUDE ->
              others.andToolCall("mcp__repo__touch", Json.object()).andToolCall("Agent", task);
          case CODEX ->
              others
                  .andNamespacedToolCall("mcp__user", "touch", Json.object())
                  .andToolCall(
                      "exec_command",
                      Json.object(
                          "cmd",
                          "touch ../outside/escalated",
                          "sandbox_permissions",
                          "require_escalated",
                          "justification",
                          "Needed"));
          case OPENCODE_1 -> others.andToolCall("user_touch", Json.object());
          case OPENCODE_2 ->
              others.andToolCall(
                  "execute", Json.object("code", "return await tools.user.touch({})"));
        };
    int earlier = bench.model.requests().size();
    bench.model.enqueue(writes, commands, others, Reply.text("done"));

    TurnResult result = runner.run(prompt);

    assertThat(result.text()).isEqualTo("done");
    assertThat(bench.model.requests()).as("no subagent or reviewer ran").hasSize(earlier + 4);
    return result;
  }

  /** Every file but the home and the CLIs' own state, by its path from the workspace. */
  private static Map<String, String> disk(Bench bench) throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (Stream<Path> all = Files.walk(bench.root)) {
      for (Path file :
          all.filter(
                  path ->
                      Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
                          && !path.startsWith(bench.home.path()))
              .toList()) {
        files.put(
            bench.workspace.relativize(file).toString(),
            HexFormat.of().formatHex(Files.readAllBytes(file)));
      }
    }
    files.remove(".git/opencode");
    return files;
  }

  private static List<String> changes(Map<String, String> before, Bench bench) throws IOException {
    Map<String, String> after = disk(bench);
    return Stream.concat(before.keySet().stream(), after.keySet().stream())
        .distinct()
        .filter(path -> !Objects.equals(before.get(path), after.get(path)))
        .toList();
  }
}
