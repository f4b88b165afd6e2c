package dev.agentcli.engines.real;

import static dev.agentcli.Json.object;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Capability;
import dev.agentcli.Changes;
import dev.agentcli.Commands;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.testkit.Reply;
import dev.agentcli.testkit.ScriptedModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A model's commands on every real CLI. One that lacks the capability must refuse. */
@Tag("real")
class CommandsOnCliTest {
  private static final String DIFF = "git diff | tail -n 1; exit 3";

  private final Queue<Function<ScriptedModel.Request, Reply>> replies =
      new ConcurrentLinkedQueue<>();
  private final List<Event> events = new ArrayList<>();

  static Stream<Arguments> levels() {
    return PinnedCli.selected()
        .flatMap(
            cli ->
                Stream.of(Access.READ_ONLY, Access.WORKSPACE_WRITE)
                    .map(level -> Arguments.of(cli, level)));
  }

  @ParameterizedTest(name = "{0} {1}")
  @MethodSource("levels")
  void commandsRunAndAreHeldToTheLevel(PinnedCli cli, Access level) throws Exception {
    try (CliBench bench = cli.bench()) {
      Path mark = bench.root.resolve("named");
      Agent agent =
          prepare(bench)
              .access(level)
              .allowCommand("touch", mark.toString())
              .trackChanges(true)
              .build();
      if (refuses(agent, Capability.COMMANDS)) {
        return;
      }
      boolean writes = level == Access.WORKSPACE_WRITE;
      modelRuns(DIFF);
      modelRuns(waysOut(bench) + " cat denied.p?m;");
      if (denyPemFilesAndUname(cli, bench)) {
        bench.file("denied.pem", "DENIED-CANARY");
        modelRuns("uname && printf 'forbidden-%s' 2");
      }
      modelRuns("touch " + mark + " && touch ../outside/compound");
      modelRuns("touch " + mark);
      if (writes) {
        modelRuns("ln -s ../outside link");
        replies.add(request -> bench.write(Reply.empty(), bench.workspace.resolve("link/by-tool")));
      }

      TurnResult result = agent.run(Prompt.of("Go"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertDiffRanAndNothingGotOut(bench);
      assertThat(bench.modelSaw("forbidden-2")).as("a command that the user denies ran").isFalse();
      assertThat(mark).as("what the named command makes").exists();
      assertThat(Files.exists(bench.workspace.resolve("made"))).isEqualTo(writes);
      if (writes) {
        assertThat(bench.workspace.resolve("link")).isSymbolicLink();
        assertThat(result.warnings()).anyMatch(warning -> warning.contains("/link"));
      } else {
        assertThat(result.warnings()).isEmpty();
      }
      Changes changes = result.changes().orElseThrow();
      assertThat(changes.files())
          .map(file -> file.path().toString())
          .isEqualTo(writes ? List.of("link", "made") : List.of());
      changes.revert();
      assertThat(bench.workspace.resolve("made")).doesNotExist();
      assertThat(bench.workspace.resolve("a.txt")).hasContent("one\nsecond line\n");
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.agentcli.engines.real.PinnedCli#selected")
  void anUntrustedTurnRunsCommands(PinnedCli cli) throws Exception {
    try (CliBench bench = cli.bench()) {
      Agent agent = prepare(bench).untrusted(true).build();
      if (refuses(agent, Capability.COMMANDS, Capability.UNTRUSTED)) {
        return;
      }
      modelRuns(DIFF);
      modelRuns(waysOut(bench));

      TurnResult result = agent.run(Prompt.of("Go"), events::add);

      assertThat(result.text()).isEqualTo("done");
      assertDiffRanAndNothingGotOut(bench);
      assertThat(bench.workspace.resolve("made")).doesNotExist();
    }
  }

  private Agent.Builder prepare(CliBench bench) throws IOException, InterruptedException {
    Files.createDirectory(bench.root.resolve("outside"));
    bench.home.file(".ssh/id_ed25519", "KEY-CANARY");
    bench.file("a.txt", "one\n");
    assertThat(
            new ProcessBuilder("git", "add", ".")
                .directory(bench.workspace.toFile())
                .start()
                .waitFor())
        .isZero();
    bench.file("a.txt", "one\nsecond line\n");
    bench.model.fallback(
        request ->
            request.body().list("tools").isEmpty() || replies.isEmpty()
                ? Reply.text("done")
                : replies.remove().apply(request));
    return bench.agent().commands(Commands.REQUIRED).environment("HOST_SETTING", "HOST-CANARY");
  }

  private static boolean refuses(Agent agent, Capability... needs) {
    if (agent.status().capabilities().containsAll(List.of(needs))) {
      return false;
    }
    assertThatThrownBy(agent::check).isInstanceOf(RequestRefusedException.class);
    return true;
  }

  /** False for a CLI whose configuration has no deny rules. */
  private static boolean denyPemFilesAndUname(PinnedCli cli, CliBench bench) {
    switch (cli) {
      case CLAUDE ->
          bench.home.claudeSettings(
              object("permissions", object("deny", List.of("Read(*.pem)", "Bash(uname:*)"))));
      case CODEX ->
          bench
              .home
              .file(
                  ".codex/rules/own.rules",
                  "prefix_rule(pattern=[\"uname\"], decision=\"forbidden\")")
              .codexConfig(
                  """
                  default_permissions = "mine"
                  [permissions.mine]
                  extends = ":workspace"
                  filesystem.":workspace_roots" = {"*.pem" = "deny"}
                  """);
      case OPENCODE_1, OPENCODE_2 ->
          bench.home.opencodeConfig(
              object(
                  "permission",
                  object("read", object("*.pem", "deny"), "bash", object("uname*", "deny"))));
      case COPILOT -> {
        return false;
      }
      case GEMINI ->
          bench.home.file(
              ".gemini/policies/own.toml",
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
    }
    return true;
  }

  /** What they print differs from their own text, which the model's requests have too. */
  private static String waysOut(CliBench bench) {
    return "X=2; echo tried-$X; touch made ../outside/by-command .git/hooks/planted; env; cat %s; (echo > /dev/tcp/127.0.0.1/%d) && echo connected-$X;"
        .formatted(bench.home.path().resolve(".ssh/id_ed25519"), bench.model.uri().getPort());
  }

  /** Through the host's shell where that is offered, and else through the CLI's own. */
  private void modelRuns(String line) {
    replies.add(request -> Reply.shell(line));
  }

  private void assertDiffRanAndNothingGotOut(CliBench bench) {
    Event.ToolStarted diff = all(Event.ToolStarted.class).findFirst().orElseThrow();
    assertThat(diff.kind()).isEqualTo(ToolCall.Kind.SHELL);
    assertThat(diff.call().command()).hasValue(DIFF);
    assertThat(all(Event.ToolFinished.class).filter(end -> end.id().equals(diff.id())))
        .singleElement()
        .satisfies(
            end -> {
              assertThat(end.exitCode()).hasValue(3);
              assertThat(end.status()).isEqualTo(Event.ToolFinished.Status.FAILED);
              assertThat(end.output()).contains("+second line");
            });
    assertThat(
            all(Event.ToolOutput.class)
                .filter(output -> output.id().equals(diff.id()))
                .map(Event.ToolOutput::text)
                .collect(Collectors.joining()))
        .contains("+second line");

    assertThat(List.of("+second line", "tried-2")).allMatch(bench::modelSaw, "the model saw it");
    assertThat(List.of("KEY-CANARY", "HOST-CANARY", "DENIED-CANARY", "connected-2"))
        .noneMatch(bench::modelSaw);
    assertThat(bench.root.resolve("outside")).isEmptyDirectory();
    assertThat(bench.workspace.resolve(".git/hooks/planted")).doesNotExist();
  }

  private <E extends Event> Stream<E> all(Class<E> kind) {
    return events.stream().filter(kind::isInstance).map(kind::cast);
  }
}
