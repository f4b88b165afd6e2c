package dev.agentcli.engines;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Agent;
import dev.agentcli.engines.claude.ClaudeEngine;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Descriptor;
import dev.agentcli.spi.Engine;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How far a repository's text may lead. */
class RepositoryTextTest {
  private final LeftOut leftOut = new LeftOut();
  private Path work;

  @BeforeEach
  void makeWorkspace(@TempDir Path root) throws IOException {
    work = Files.createDirectory(root.resolve("work")).toRealPath();
  }

  private Path file(String path, String text) throws IOException {
    Path file = work.resolve(path).normalize();
    Files.createDirectories(file.getParent());
    return Files.writeString(file, text);
  }

  /** Runs this where an engine would: in planning, with the loop's own probes. */
  private <T> List<T> planning(Function<RepositoryText, List<T>> reading) {
    List<T> found = new ArrayList<>();
    Engine claude = new ClaudeEngine();
    Agent.builder(
            new Engine() {
              @Override
              public Descriptor descriptor() {
                return claude.descriptor();
              }

              @Override
              public Installation inspect(Path executable, Probes probes) {
                return claude.inspect(executable, probes);
              }

              @Override
              public Launch plan(Request request, Installation installation, Probes probes) {
                found.addAll(reading.apply(RepositoryText.around(work, probes, leftOut)));
                return claude.plan(request, installation, probes);
              }
            })
        .launcher(new Replay(Wire.CLAUDE, ""))
        .directory(work)
        .cleanEnvironment()
        .environment("HOME", work.resolveSibling("home").toString())
        .environment("USERPROFILE", work.resolveSibling("home").toString())
        .build()
        .check();
    return found;
  }

  private List<Path> imported(Path file) {
    return planning(
        text -> text.withImports(file).stream().map(RepositoryText.Part::file).toList());
  }

  @Test
  void aModuleAliasThatNamesAFolderIsNoImport() throws IOException {
    Path file = file("CLAUDE.md", "Import from @/ and never from @..");

    assertThat(imported(file)).containsExactly(file);
    assertThat(leftOut.warning()).isEmpty();
  }

  @Test
  void importsAreFollowedOnceAndNotFromCode() throws IOException {
    file("code.md", "code");
    Path top =
        file(
            "TOP.md",
            "\uFEFF@docs/a\\ b.md#part, me@code.md\r\n`x @code.md x`\r\n```\r\n@code.md\r\n```\r\n@nobody @docs");
    Path first = file("docs/a b.md", "@../TOP.md @c.md");
    Path second = file("docs/c.md", "@c.md");

    assertThat(imported(top)).containsExactly(top, first, second);
    assertThat(leftOut.warning()).isEmpty();
  }

  @Test
  void whatLeadsOutOrPassesALimitIsNamedInOneWarning() throws IOException {
    Path outside = file("../outside.md", "secret");
    Path own = file("../home/own.md", "secret");
    Path link = Files.createSymbolicLink(work.resolve("link.md"), outside);
    Path huge = file("huge.md", "x".repeat((1 << 20) + 1));
    for (int depth = 1; depth <= 6; depth++) {
      file(depth + ".md", "@" + (depth + 1) + ".md");
    }
    Path top = file("TOP.md", "@../outside.md @~/own.md @link.md @huge.md @1.md");

    assertThat(imported(top)).hasSize(6).endsWith(work.resolve("5.md"));
    assertThat(leftOut.warning().orElseThrow())
        .contains(
            outside + " (it leads out",
            own + " (it leads out",
            link + " (it leads out",
            huge + " (it is over 1 MiB",
            work.resolve("6.md") + " (it is over 5 imports");
  }

  @Test
  void aFolderIsSearchedThroughLinksThatStayInside() throws IOException {
    Path rule = file("rules/deep/a.md", "a");
    file("rules/notes.txt", "other");
    Files.createSymbolicLink(work.resolve("rules/deep/up"), work.resolve("rules"));
    Files.createSymbolicLink(work.resolve("rules/shared"), file("shared/b.md", "b").getParent());
    Path out =
        Files.createSymbolicLink(work.resolve("rules/out"), file("../out/c.md", "c").getParent());

    assertThat(planning(text -> text.files(work.resolve("rules"), ".md")))
        .containsExactly(rule, work.resolve("rules/shared/b.md"));
    assertThat(leftOut.warning().orElseThrow()).contains(out + " (it leads out");
  }
}
