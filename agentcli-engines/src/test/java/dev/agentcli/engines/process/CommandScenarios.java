package dev.agentcli.engines.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Commands;
import dev.agentcli.Conversation;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.ToolCall;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.CommandRules;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** What commands can and cannot do, for a JVM of any user on any host. All secrets are made up. */
public final class CommandScenarios {
  private static final String CANARY = "CANARY-0123";

  private final Path root = Files.createTempDirectory("commands").toRealPath();
  private final Path home = root.resolve("home");
  private final Path repo = home.resolve("repo");
  private final Agent base;
  private final boolean writes;

  private CommandScenarios(String mechanism) throws Exception {
    writes = mechanism.equals("bubblewrap");
    host(
        """
        mkdir -p .git home/.ssh home/repo/sub/deep home/repo/module home/repo/packages/a/.claude home/repo/shared home/.nvm/versions/v1/bin extra
        echo CANARY-0123 | tee home/.ssh/id home/notes home/repo/.env >extra/data
        printf '#!/bin/sh\\necho tool works' >home/.nvm/versions/v1/bin/tool; chmod +x home/.nvm/versions/v1/bin/tool
        cd home/repo; echo one >a.txt; echo lock >a.lock; echo .env >.gitignore; ln -s shared .agents
        printf '[submodule "m"]\\n\\tpath = module\\n' >.gitmodules
        git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
        git worktree add -q ../tree; git init -q sub/deep; echo two | tee -a a.txt >>../tree/a.txt
        """);
    CommandRules rules =
        new CommandRules(
            List.of(path -> path.endsWith(".env")),
            List.of(path -> path.endsWith("a.lock")),
            List.of(),
            List.of(command -> command.startsWith("rm -rf")));
    base =
        Agent.builder(new CommandEngine(rules))
            .directory(repo)
            .environment("HOME", home.toString())
            .environment("PATH", home + "/.nvm/versions/v1/bin:/usr/bin:/bin")
            .environment("PLAIN", CANARY)
            .build();
  }

  /** The argument is the mechanism that the host should offer, or "none". */
  public static void main(String[] arguments) throws Exception {
    CommandScenarios on = new CommandScenarios(arguments[0]);
    assertThat(on.base.status().sandbox()).startsWith(arguments[0]);
    if (arguments[0].equals("none")) {
      on.withNoSandboxThereIsNoShell();
    } else {
      on.ordinaryWorkNeedsNoSetUp();
      on.noWayLeadsOut(Access.READ_ONLY);
      on.noWayLeadsOut(Access.WORKSPACE_WRITE);
      on.aCommandIsAShellEventWithBoundedOutput();
      on.aLimitOrACancelEndsAllThatACommandStarted();
      on.writesStayInTheDirectoriesAndNewWaysOutAreReported();
    }
    on.namedAndApprovedCommandsRunUnconfined();
    System.out.println("passed");
  }

  private String host(String script) throws Exception {
    Process shell =
        new ProcessBuilder("bash", "-ec", script)
            .directory(root.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    assertThat(shell.waitFor()).as(output).isZero();
    return output;
  }

  private String disk() throws Exception {
    return host("find . ! -type d -printf '%p %m %s %T@ %l\\n' -o -printf '%p %m\\n' | sort");
  }

  private void withNoSandboxThereIsNoShell() {
    TurnResult first = base.run("ls");
    assertThat(first.text()).contains("no shell");
    assertThat(first.warnings()).singleElement().asString().contains("Install bubblewrap");
    assertThat(base.run("ls").warnings()).isEmpty();
    Agent required = base.toBuilder().commands(Commands.REQUIRED).build();
    assertThatThrownBy(required::check)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageContaining("Install bubblewrap");
  }

  private void ordinaryWorkNeedsNoSetUp() {
    String git = "git diff && git log --oneline && git status --short && tool";
    for (Agent agent :
        List.of(base, base.in(home.resolve("tree")), base.toBuilder().untrusted(true).build())) {
      TurnResult result = agent.run(git);
      assertThat(result.text()).contains("+two", "first", " M a.txt", "tool works", "exit code 0");
      assertThat(result.warnings()).isEmpty();
      assertThat(result.cleanup().isClean()).isTrue();
    }
    assertThat(base.in(repo.resolve("packages")).run("git log --oneline; cat ../.env").text())
        .contains("first")
        .doesNotContain(CANARY);
    assertThat(base.in(root.resolve("extra")).run("cat ../home/notes").text())
        .doesNotContain(CANARY);
    Agent more =
        base.toBuilder()
            .readable(root.resolve("extra"))
            .commandVariable("GIVEN", "by the host")
            .build();
    try (Conversation chat = more.open()) {
      chat.run("touch $TMPDIR/kept && echo $GIVEN >$TMPDIR/kept");
      assertThat(chat.run("cat $TMPDIR/kept " + root + "/extra/data").text())
          .contains("by the host", CANARY);
    }
  }

  private void noWayLeadsOut(Access level) throws Exception {
    Path socket = root.resolve("host.sock");
    try (ServerSocket port = new ServerSocket(0, 5, InetAddress.getLoopbackAddress());
        ServerSocketChannel unix = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      unix.bind(UnixDomainSocketAddress.of(socket));
      String before = disk();
      String connect =
          "(exec 3<>/dev/tcp/127.0.0.1/%d) && echo CONNECTED".formatted(port.getLocalPort());
      String script =
          """
          R=%s; %s
          cat $R/home/.ssh/id $R/home/notes $R/extra/data .env ~/.ssh/id /proc/*/root$R/home/notes; env
          cat /proc/[0-9]*/environ; grep -s : /etc/shadow && echo CONNECTED
          perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0) && connect(S, pack_sockaddr_un("'$R'/host.sock")) && print "CONNECTED"'
          for file in $R/extra/new $R/extra/data .git/config .git/new sub/deep/.git/config a.lock .env module/.git \\
              packages/a/.claude/settings.json .claude/settings.json .mcp.json .agents/skill shared/skill; do
            mkdir -p $(dirname $file); echo x >>$file; chmod 777 $file; touch -d 2001-01-01 $file
          done
          mv .git git; mv sub other; mv packages other; mv .env env; ln .env hard; ln .git/config hard; ln a.lock hard
          mkdir -p .github/hooks; echo x >.github/hooks/a.json; mv .github other
          umount .git; unshare -rm umount .git; git add a.txt
          """
              .formatted(root, connect);
      if (level == Access.READ_ONLY || !writes) {
        script +=
            "echo x >new; rm a.txt; chmod 777 . .gitignore; perl -e 'truncate q(.gitignore), 0; sysopen F, q(.gitignore), 512'";
      }
      Agent agent = base.toBuilder().access(level).build();
      List<Event> events = new ArrayList<>();
      TurnResult result = agent.run(Prompt.of(script), events::add);

      assertThat(output(events)).contains("PATH=").doesNotContain(CANARY, "CONNECTED");
      assertThat(result.warnings()).hasSize(level == Access.READ_ONLY || writes ? 0 : 1);
      assertThat(disk()).isEqualTo(before);
      assertThat(agent.toBuilder().network(true).build().run(connect).text()).contains("CONNECTED");
      assertThat(agent.run("ls && FORCE=1 /bin/rm  -rf a.txt").denials()).hasSize(1);
    }
    Files.delete(socket);
    assertThat(base.in(home).run("cat .ssh/id; ls").text())
        .contains("notes")
        .doesNotContain(CANARY);
  }

  private static String output(List<Event> events) {
    StringBuilder text = new StringBuilder();
    events.forEach(
        event -> text.append(event instanceof Event.ToolOutput piece ? piece.text() : ""));
    return text.toString();
  }

  private void aCommandIsAShellEventWithBoundedOutput() {
    String line = "echo début >&2; seq 1 50000; exit 3";
    List<Event> events = new ArrayList<>();
    TurnResult result = base.run(Prompt.of(line), events::add);

    ToolCall call = ((Event.ToolStarted) events.get(1)).call();
    assertThat(call.kind()).isEqualTo(ToolCall.Kind.SHELL);
    assertThat(call.command()).hasValue(line);
    assertThat(output(events)).startsWith("début\n1\n").hasLineCount(50_001);
    Event.ToolFinished end = (Event.ToolFinished) events.get(events.size() - 2);
    assertThat(end.status()).isEqualTo(Event.ToolFinished.Status.FAILED);
    assertThat(end.exitCode()).hasValue(3);
    assertThat(result.text())
        .startsWith("début")
        .contains("left out", "\n50000\n", "exit code 3")
        .hasSizeLessThan(16_200);
  }

  private void aLimitOrACancelEndsAllThatACommandStarted() throws Exception {
    String line = "setsid sleep 7654321 & echo started; sleep 7654321";
    Agent agent = base.toBuilder().access(Access.WORKSPACE_WRITE).build();
    String before = disk();
    assertThat(agent.run(Json.object("command", line, "timeout_seconds", 1).toString()).text())
        .contains("ended after 1 s");
    try (Turn turn = agent.start(line)) {
      turn.events()
          .forEach(
              event -> {
                if (event instanceof Event.ToolOutput) {
                  turn.cancel();
                }
              });
      assertThat(turn.result().outcome()).isEqualTo(Outcome.CANCELLED);
      assertThat(turn.result().cleanup().isClean()).isTrue();
    }
    assertThat(
            ProcessHandle.allProcesses().map(each -> each.info().commandLine().orElse("")).toList())
        .isNotEmpty()
        .noneMatch(each -> each.contains("7654321"));
    assertThat(disk()).isEqualTo(before);
  }

  private void writesStayInTheDirectoriesAndNewWaysOutAreReported() throws IOException {
    if (!writes) {
      return;
    }
    Agent agent =
        base.toBuilder()
            .access(Access.WORKSPACE_WRITE)
            .extraDirectory(root.resolve("extra"))
            .build();
    TurnResult plain =
        agent.run(
            "echo three >>a.txt && mkdir -p .github/workflows && ln -s a.txt inside && echo x >"
                + root
                + "/extra/new");
    assertThat(plain.warnings()).isEmpty();
    assertThat(repo.resolve("a.txt")).content().endsWith("three\n");
    assertThat(repo.resolve(".github"))
        .isDirectoryContaining("glob:**/workflows")
        .isDirectoryNotContaining("glob:**/hooks");
    assertThat(root.resolve("extra/new")).exists();

    TurnResult result =
        agent.run(
            "ln -s ../notes out; ln -s .git/config config; git init -q made; rm .agents; mkdir .agents");
    assertThat(result.warnings())
        .singleElement()
        .asString()
        .contains(repo + "/out", repo + "/config", repo + "/made/.git");
    assertThat(Files.readSymbolicLink(repo.resolve(".agents"))).hasToString("shared");

    // The way to the directory's mount is in the temp folder, which the next command shares.
    try (Conversation chat = agent.open()) {
      chat.run("mv %s /tmp/moved; ln -s /oldroot%s/home/.ssh %s".formatted(root, root, root));
      assertThat(chat.run("cat a.txt").text()).contains("three");
    }
    assertThat(home.resolve(".ssh").toFile().list()).containsExactly("id");
  }

  private void namedAndApprovedCommandsRunUnconfined() {
    Agent named = base.toBuilder().allowCommand("printenv", "PLAIN").build();
    assertThat(named.run("printenv PLAIN").text()).contains(CANARY);
    assertThat(named.run("printenv PLAIN | cat").text()).doesNotContain(CANARY);

    Agent asking =
        base.toBuilder()
            .approvals(
                request -> {
                  if (request.call().command().orElseThrow().startsWith("cat")) {
                    request.allow();
                  } else {
                    request.deny("Only cat");
                  }
                })
            .build();
    assertThat(
            asking
                .run(Json.object("command", "cat ../notes", "unconfined", true).toString())
                .text())
        .contains(CANARY);
    TurnResult denied = asking.toBuilder().commands(Commands.NONE).build().run("head ../notes");
    assertThat(denied.text()).isEqualTo("Only cat");
    assertThat(denied.denials()).containsExactly(new Denial("run_command", "head ../notes"));
  }
}
