package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.Access;
import dev.agentcli.Agent;
import dev.agentcli.Changes;
import dev.agentcli.Conversation;
import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.Outcome;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.JsonLinesEngine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The CLI is a shell and the prompt its script, so no tool event tells of any change. */
@EnabledOnOs(OS.LINUX)
class ChangesTest {
  private static final String DONE = "\necho '{\"type\":\"done\"}'\n";

  /** Old files, so that git trusts its index and does not read them. */
  private static final String COMMIT =
      "\ngit init -q; find . -name .git -prune -o -type f -exec touch -d 2020-01-01 {} +; git add -A; git commit -qm one\n";

  @TempDir Path root;
  private Path work;

  @BeforeEach
  void makeFolders() throws IOException {
    work = Files.createDirectory(root.resolve("work"));
    Files.writeString(
        root.resolve(".gitconfig"),
        "[user]\nname = A\nemail = a@example.org\n[protocol \"file\"]\nallow = always\n");
  }

  private Map<String, String> environment() {
    return Map.of("HOME", root.toString(), "PATH", "/usr/bin:/bin");
  }

  private Agent.Builder agent() {
    return Agent.builder(
            JsonLinesEngine.builder("sh")
                .args("-e")
                .access(Access.FULL)
                .resume("-s")
                .extraDirectory("-s")
                .on("text", (json, out) -> out.message("text"))
                .on("done", (json, out) -> out.completed())
                .build())
        .executable(Path.of("/bin/sh"))
        .cleanEnvironment()
        .environment(environment())
        .access(Access.FULL)
        .directory(work)
        .trackChanges(true);
  }

  private String sh(String script) throws Exception {
    ProcessBuilder builder =
        new ProcessBuilder("sh", "-e").directory(work.toFile()).redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().putAll(environment());
    Process process = builder.start();
    process.getOutputStream().write(script.getBytes(UTF_8));
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }

  /** Every file and link under the root, with its permissions and its content. */
  private String disk() throws Exception {
    return sh(
        "cd ..; find . -name .git -prune -o ! -type d -printf '%p %m %l\\n' -type f -exec cksum {} + | sort");
  }

  private static Changes run(Agent.Builder agent, String script) {
    TurnResult result = agent.build().run(script + DONE);
    assertThat(result.isCompleted()).as(result.failure().map(f -> f.stderr()).orElse("")).isTrue();
    assertThat(result.warnings()).isEmpty();
    return result.changes().orElseThrow();
  }

  private static List<String> files(Changes changes) {
    return changes.files().stream()
        .map(file -> file.change().name().charAt(0) + " " + file.path())
        .toList();
  }

  /** Expects the script to make these changes, and a revert to leave the disk as it was. */
  private Changes reverted(Agent.Builder agent, String script, String... expected)
      throws Exception {
    String before = disk();
    Changes changes = run(agent, script);
    assertThat(files(changes)).containsExactly(expected);
    changes.revert();
    assertThat(disk()).isEqualTo(before);
    return changes;
  }

  @Test
  void aRevertKeepsIgnoredFilesThatTheTurnRenamed() throws Exception {
    sh(
        "printf '.env\\n/data\\n' > .gitignore; echo key > .env; mkdir data; echo rows > data/db"
            + COMMIT);

    Changes changes = run(agent(), "mv .env settings; mv data store; echo new > made");
    changes.revert();

    assertThat(files(changes)).containsExactly("A made");
    assertThat(sh("cat settings store/db")).isEqualTo("key\nrows\n");
  }

  @Test
  void aRevertDoesNotDeleteAFileThatTheTurnMovedOutOfAnIgnoredFolder() throws Exception {
    sh("echo /data > .gitignore; mkdir data; echo rows > data/db; echo a > a; echo b > b" + COMMIT);

    Changes changes = run(agent(), "mv data/db db; mv a renamed; mv b edited; echo c >> edited");

    assertThat(files(changes)).containsExactly("D a", "D b", "A db", "A edited", "A renamed");
    assertThatThrownBy(changes::revert).hasMessageContaining("db is older than the turn");
    sh("mv db data");
    changes.revert();
    assertThat(sh("ls; cat a b data/db")).isEqualTo("a\nb\ndata\na\nb\nrows\n");
  }

  @Test
  void aFileThatWasMovedInAndEditedDoesNotPassForADeletedOne() throws Exception {
    sh("echo /data > .gitignore; mkdir data; echo rows > data/db; echo a > a" + COMMIT);

    Changes changes = run(agent(), "mv data/db db; echo more >> db; rm a");

    assertThatThrownBy(changes::revert).hasMessageContaining("db is older than the turn");
    assertThat(sh("cat db")).isEqualTo("rows\nmore\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        COMMIT,
        "",
        "git init -q --object-format=sha256" + COMMIT + "git update-index --split-index",
        "git init -q; git add -A"
      })
  void everyKindOfChangeIsListedShownAndUndone(String setUp) throws Exception {
    sh(
        "echo one > text; echo gone > gone; printf '\\0\\1' > binary; echo x > script; chmod 640 text; ln -s text link\n"
            + "mkdir folder; echo in > folder/in; echo file > file; echo same > same; : > empty\n"
            + setUp);

    Changes changes =
        reverted(
            agent(),
            "echo two >> text; rm gone empty; printf '\\0\\2' > binary; chmod +x script; ln -sf same link; touch same\n"
                + "rm -r folder file; echo now > folder; mkdir -p file/a new/deep; echo in > file/a/in; echo new > 'new/deep/größe \"a\"'",
            "M binary",
            "D empty",
            "D file",
            "A file/a/in",
            "A folder",
            "D folder/in",
            "D gone",
            "M link",
            "A new/deep/größe \"a\"",
            "M script",
            "M text");

    assertThat(changes.diff())
        .contains(
            "--- a/text\n+++ b/text\n@@ -1 +1,2 @@\n one\n+two\n",
            "Binary files a/binary and b/binary differ",
            "old mode 100644\nnew mode 100755",
            "--- a/gone\n+++ /dev/null",
            "größe");
    assertThat(work.resolve("new")).doesNotExist();
  }

  @Test
  void theUsersOwnWorkStaysOutOfTheDiffAndNothingOfTheRepositoryIsWrittenOrRun() throws Exception {
    sh(
        """
        for f in dirty staged stashed removed hidden skipped filtered local; do echo old > $f; done
        echo 'filtered filter=up diff=up' > .gitattributes
        git init -q; git config filter.up.clean 'tr a-z A-Z'
        echo 'local filter=up' > .git/info/attributes
        """
            + COMMIT
            + """
        echo stash >> stashed; git stash -q
        for f in dirty staged hidden skipped; do echo mine >> $f; done; git add staged; rm removed
        git update-index --assume-unchanged hidden; git update-index --skip-worktree skipped
        echo private > untracked; chmod 600 untracked
        printf '#!/bin/sh\\ntouch %s/ran; cat\\n' "$HOME" > ../mark; chmod +x ../mark
        for scope in --local --global; do
          for key in filter.up.clean filter.up.smudge diff.up.textconv diff.external core.fsmonitor core.pager; do git config $scope $key $HOME/mark; done
        done
        for hook in post-index-change reference-transaction; do cp ../mark .git/hooks/$hook; done
        """);
    String repository = "find .git -type f -printf '%p %T@ %s\\n' | sort";
    String before = sh(repository);

    Changes changes =
        reverted(
            agent(),
            "for f in dirty hidden skipped filtered local; do echo agent >> $f; done; rm untracked",
            "M dirty",
            "M filtered",
            "M hidden",
            "M local",
            "M skipped",
            "D untracked");

    assertThat(changes.diff().lines().filter(line -> line.matches("[-+]\\w+")).distinct())
        .containsExactly("+agent", "-private");
    assertThat(sh(repository)).isEqualTo(before);
    assertThat(root.resolve("ran")).doesNotExist();
  }

  @Test
  void ignoredFilesAreLeftOutEvenOnceTheTurnStopsIgnoringThem() throws Exception {
    sh(
        "printf '.env\\nbuild/\\n' > .gitignore; echo key > .env; mkdir build; echo a > build/a; echo b > build/kept; git init -q; git add -f build/kept"
            + COMMIT
            + "echo '*.log' >> .git/info/exclude; echo '*.tmp' > ../ignore; git config --global core.excludesFile '~/ignore'");

    Changes changes =
        run(agent(), ": > .gitignore; echo more | tee -a a.log a.tmp build/kept > /dev/null");
    changes.revert();

    assertThat(files(changes)).containsExactly("M .gitignore", "M build/kept");
    assertThat(sh("cat .env build/a build/kept")).isEqualTo("key\na\nb\n");
  }

  @Test
  void lineEndsThatGitConvertsComeBackExactlyOrNothingDoes() throws Exception {
    sh(
        "printf 'a\\r\\nb\\r\\n' > crlf; printf 'a\\r\\nb\\n' > mixed; echo '* text=auto' > .gitattributes"
            + COMMIT);

    assertThat(reverted(agent(), "printf 'c\\r\\n' >> crlf; touch mixed", "M crlf").diff())
        .endsWith(" a\r\n b\r\n+c\r\n");
    sh(COMMIT.replace("commit", "commit --allow-empty"));
    assertThatThrownBy(run(agent(), "echo c >> mixed")::revert)
        .hasMessageContaining("mixed cannot be put back");
  }

  @Test
  void submodulesNestedRepositoriesAndCommitsHideNothing() throws Exception {
    sh(
        "mkdir ../library; (cd ../library; echo a > a"
            + COMMIT
            + "); echo top > top; git init -q; git submodule -q add ../library module"
            + COMMIT
            + "mkdir nested; (cd nested; echo b > b"
            + COMMIT
            + ")");

    reverted(
        agent(),
        "for f in top module/a nested/b; do echo more >> $f; done; git commit -qam two; git clone -q ../library cloned",
        "A cloned/a",
        "M module/a",
        "M nested/b",
        "M top");
    assertThat(files(run(agent(), "rm -r module"))).containsExactly("D module/a");
    sh("mkdir module; echo mine > module/mine");
    reverted(agent(), "echo new > module/new", "A module/new");
  }

  @Test
  void onlyTheDirectoriesCountInAWorktreeAndInAnIgnoredFolder() throws Exception {
    sh(
        "mkdir in; echo a > in/a; echo b > b; echo scratch > .gitignore"
            + COMMIT
            + "git worktree add -q ../tree; mkdir -p scratch/deep");
    Path tree = root.toRealPath().resolve("tree");

    reverted(
        agent().directory(tree.resolve("in")).extraDirectory(work.resolve("scratch/deep")),
        "echo more >> a; echo new > ../../work/scratch/deep/c",
        "A " + work.toRealPath() + "/scratch/deep/c",
        "M a");
    assertThat(run(agent().directory(tree.resolve("in")), "echo more >> ../b").files()).isEmpty();
  }

  @Test
  void aLinkThatTheTurnMakesLeadsNeitherTheDiffNorTheRevertOutside() throws Exception {
    sh(
        "mkdir folder ../outside; echo in > folder/a; echo hard > hard; echo SECRET > ../outside/a; echo other > ../outside/b"
            + COMMIT);

    Changes changes =
        reverted(
            agent(),
            "rm -r folder; ln -s ../outside folder; ln -f ../outside/b hard",
            "A folder",
            "D folder/a",
            "M hard");

    assertThat(changes.diff()).doesNotContain("SECRET");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "echo mine >> a",
        "chmod +x a",
        "rm new",
        "mkdir in; echo mine > in/b",
        "ln -s .. in",
        "mkdir -p in/b; echo mine > in/b/c"
      })
  void aRevertAfterALaterChangeRefusesAndChangesNothing(String later) throws Exception {
    sh("echo a > a; mkdir in; echo b > in/b; echo z > z" + COMMIT);
    Changes changes = run(agent(), "echo more | tee -a a z new > /dev/null; rm -r in");
    sh(later);
    String before = disk();

    assertThatThrownBy(changes::revert)
        .isInstanceOf(RequestRefusedException.class)
        .hasMessageStartingWith("Nothing was reverted");
    assertThat(disk()).isEqualTo(before);
  }

  @Test
  void aFileOverTheLimitOrWithANameThatIsNoTextIsStillListed() throws Exception {
    sh("truncate -s 33M large; echo a > \"$(printf 'caf\\351')\"");

    reverted(
        agent(), "truncate -s 40M new; echo b | tee -a caf* > /dev/null", "M caf\uFFFD", "A new");
    assertThatThrownBy(run(agent(), "rm large")::revert)
        .hasMessageContaining("large cannot be put back");
  }

  @Test
  void aFailedOrCancelledTurnAndEachTurnOfAConversationHasItsOwn() throws Exception {
    Agent agent = agent().environment("API_TOKEN", "token-0123456789").build();
    TurnResult failed = agent.run("echo $API_TOKEN > a; exit 3");
    assertThat(failed.outcome()).isEqualTo(Outcome.FAILED);
    Json json = failed.toJson().get("changes");
    assertThat(json.list("files")).containsExactly(Json.object("path", "a", "change", "ADDED"));
    assertThat(json.string("diff")).endsWith("+<API_TOKEN>\n");

    try (Turn turn = agent.start("echo b > b; echo '{\"type\":\"text\"}'; exec sleep 600")) {
      assertThat(turn.events().iterator().next()).isInstanceOf(Event.Message.class);
      turn.cancel();
      assertThat(files(turn.result().changes().orElseThrow())).containsExactly("A b");
    }
    try (Conversation chat = agent.open()) {
      chat.run("echo c > c" + DONE).changes().orElseThrow().revert();
      assertThat(files(chat.run("echo d > d" + DONE).changes().orElseThrow()))
          .containsExactly("A d");
    }
    assertThat(sh("ls")).isEqualTo("a\nb\nd\n");
    assertThat(agent().trackChanges(false).build().run(DONE).changes()).isEmpty();
    assertThatThrownBy(agent().environment("PATH", root.toString()).build()::check)
        .hasMessageContaining("needs git");
  }

  @Test
  void afterRandomEditsGitAppliesTheDiffAndARevertGivesTheStartAgain() throws Exception {
    Random random = new Random(1);
    sh("echo a > a" + COMMIT);
    for (int round = 0; round < 8; round++) {
      sh(edits(random) + (round % 2 == 0 ? "git add -A" : ""));
      String before = disk();
      Changes changes = run(agent(), "echo " + round + " > round\n" + edits(random));
      String after = sh("find . -name .git -prune -o -type f -exec cksum {} + | sort");
      changes.revert();
      assertThat(disk()).isEqualTo(before);

      Files.writeString(work.resolve(".git/patch"), changes.diff());
      assertThat(
              sh(
                  "git apply .git/patch; find . -name .git -prune -o -type f -exec cksum {} + | sort"))
          .isEqualTo(after);
    }
  }

  private static String edits(Random random) {
    List<String> paths = List.of("a", "b", "a/b", "a/c", "b/c/d");
    List<String> edits =
        List.of(
            "echo %2$d >> %1$s",
            "rm -r %s", "mkdir -p %s", "mv %s b", "rm -rf %1$s; echo %2$d > %1$s");
    return Stream.generate(
            () ->
                edits
                    .get(random.nextInt(edits.size()))
                    .formatted(paths.get(random.nextInt(paths.size())), random.nextInt(10)))
        .limit(12)
        .map(edit -> "(" + edit + ") 2> /dev/null || :\n")
        .collect(Collectors.joining());
  }

  @Test
  void whatTheNextHolderDoesIsNoPartOfAConversationsTurn() throws Exception {
    Agent next = agent().trackChanges(false).waitWhenBusy(Duration.ofMinutes(1)).build();
    Thread waiter = new Thread(() -> next.run("echo b > other" + DONE));
    try (Conversation chat = agent().build().open()) {
      Turn turn = chat.start("echo a > own; until [ -e ../go ]; do sleep 0.01; done" + DONE);
      waiter.start();
      while (Stream.of(waiter.getStackTrace())
          .noneMatch(frame -> frame.getMethodName().equals("await"))) {
        Thread.onSpinWait();
      }
      Files.createFile(root.resolve("go"));

      assertThat(files(turn.result().changes().orElseThrow())).containsExactly("A own");
    } finally {
      waiter.join();
    }
  }
}
