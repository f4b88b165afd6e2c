package dev.agentcli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Access;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.internal.machine.InstallationCache;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.JsonLinesEngine;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is guarded before a turn's commands, and reported after them. */
class CommandScopeTest {
  @TempDir Path directory;
  @TempDir Path outside;
  private CommandScope scope;
  private Probes probes;

  @BeforeEach
  void writable() throws IOException {
    directory = directory.toRealPath();
    Settings settings =
        new Settings(
            JsonLinesEngine.builder("acme")
                .access(Access.READ_ONLY)
                .on("done", (json, out) -> out.completed())
                .build());
    settings.access = Access.WORKSPACE_WRITE;
    InstallationCache cache = new InstallationCache();
    probes = cache.probes(settings, new Secrets(""), new Survivors(), new CompletableFuture<>());
    scope = new CommandScope(settings, List.of(directory), cache.sandboxes(), probes);
  }

  private Path gitFolder(String name) throws IOException {
    Files.createDirectories(directory.resolve(name).resolve("objects"));
    return Files.writeString(directory.resolve(name).resolve("HEAD"), "ref: refs/heads/main\n")
        .getParent();
  }

  @Test
  void aCommandThatTheCliDidNotReportIsReviewedToo() throws IOException {
    scope.policyForCommand();
    Path nested = gitFolder("sub/.git");

    assertThat(scope.review(false).orElseThrow()).endsWith(": " + nested);
    assertThat(scope.policyForCommand().readOnly()).contains(nested);
    assertThat(scope.review(false)).isEmpty();
  }

  @Test
  void theFolderThatAGitFileNamesIsGuarded() throws IOException {
    Path bare = gitFolder(".bare");
    Files.writeString(directory.resolve(".git"), "gitdir: ./.bare\n");

    assertThat(scope.policyForCommand().readOnly()).contains(bare);
  }

  @Test
  void aRepositoryUnderAnotherNameIsReported() throws IOException {
    scope.policyForCommand();
    Path bare = gitFolder("docs");
    Files.writeString(directory.resolve("HEAD"), "a plain file");

    assertThat(scope.review(true).orElseThrow()).endsWith(": " + bare);
  }

  @Test
  void aLinkIsReportedIfItLeadsSomewhereNewOrHasADeniedName() throws IOException {
    Path secret = Files.createFile(outside.resolve("secret"));
    Files.createSymbolicLink(directory.resolve("kept"), outside);
    Path moved = Files.createSymbolicLink(directory.resolve("python"), outside);
    scope.policy(
        new CommandRules(List.of(path -> path.endsWith(".env")), List.of(), List.of(), List.of()));
    Files.delete(moved);
    Files.createSymbolicLink(moved, secret);
    Path denied = Files.createSymbolicLink(directory.resolve(".env"), secret);

    assertThat(scope.review(true).orElseThrow()).endsWith(": " + denied + ", " + moved);
  }

  @Test
  void anEmptyGuardedFolderIsReportedOnlyOnceItHoldsSomething() throws IOException {
    scope.policyForCommand();
    Path folder = Files.createDirectory(directory.resolve(".agents"));
    assertThat(scope.review(true)).isEmpty();

    scope.policyForCommand();
    Files.createFile(folder.resolve("skill"));
    assertThat(scope.review(true).orElseThrow()).endsWith(": " + folder);
  }

  /** A directory of this size is watched, and not walked again. */
  @Test
  void inALargeDirectoryWhatIsMadeBetweenAndDuringTurnsIsCaught() throws IOException {
    Path packages = Files.createDirectories(directory.resolve("node_modules/a/lib"));
    Path source = Files.createDirectories(directory.resolve("src/deep"));
    for (int i = 0; i < 5001; i++) {
      Files.createFile(packages.resolve(i + ".js"));
    }
    scope.policyForCommand();
    assertThat(probes.links(directory)).isEmpty();
    assertThat(scope.review(true)).isEmpty();

    Path between = gitFolder("node_modules/a/.git");
    Path settings = Files.createFile(source.resolve("opencode.json"));
    assertThat(scope.policyForCommand().readOnly()).contains(between, settings);

    Path link = Files.createSymbolicLink(packages.resolve("key"), outside);
    Path during = gitFolder("src/deep/.git");
    Path configuration = Files.createDirectories(source.resolve("new/.claude"));
    assertThat(probes.links(directory)).containsExactly(link);
    assertThat(probes.find(directory, ".git")).containsExactly(between, during);
    assertThat(scope.review(true).orElseThrow())
        .endsWith(": " + link + ", " + during + ", " + configuration);
  }
}
