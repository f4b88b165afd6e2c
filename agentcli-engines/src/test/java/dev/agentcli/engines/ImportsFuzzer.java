package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.engines.common.plan.Frontmatter;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A target of .ci/fuzz: the input, cut at each form feed, is the text of a repository's instruction
 * files. No import reads outside it or gives a file twice, and CRLF changes nothing.
 */
public final class ImportsFuzzer {
  private static final List<String> FILES = List.of("AGENTS.md", "a b.md", "docs/c.md");
  private static final Map<Path, String> texts = new HashMap<>();
  private static Path home;
  private static Path root;

  private ImportsFuzzer() {}

  public static void fuzzerInitialize(String[] arguments) throws IOException {
    home = Files.createTempDirectory(Path.of(arguments[0]).getParent(), "home").toRealPath();
    root = home.resolve("work");
    Files.createDirectories(root.resolve("docs"));
    for (String name : FILES) {
      Files.createFile(root.resolve(name));
    }
    Files.createSymbolicLink(root.resolve("out.md"), Files.createFile(home.resolve("key")));
    Files.createSymbolicLink(root.resolve("up"), home);
    Files.createSymbolicLink(root.resolve("same.md"), Path.of("AGENTS.md"));
    Files.createSymbolicLink(root.resolve("loop"), Path.of("loop"));
    String seed =
        """
        ---
        name: n
        description: >-
          two
          lines
        paths:
        - "a\\x41"
        ---
        @a\\ b.md `@x` @~/key @../key @out.md#top @up/key @loop
        ```
        @y
        ```
        \f@up/work/docs/c.md @same.md\f@../AGENTS.md @/
        """;
    Files.writeString(Path.of(arguments[0], "imports"), seed);
    assertThat(imported(seed)).hasSize(FILES.size());
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    String text = new String(input, UTF_8).replace("\r", "");
    String saved = text.replace("\n", "\r\n");
    assertThat(imported(text)).doesNotHaveDuplicates().isEqualTo(imported(saved));
    assertThat(header(text)).isEqualTo(header(saved));
  }

  private static List<String> header(String text) {
    Frontmatter read = Frontmatter.of(text);
    String kept = read.header(Set.of("name", "description"));
    assertThat(Frontmatter.of(kept + read.body()).entries().keySet())
        .isSubsetOf("name", "description");
    return List.of(kept, read.value("name"), read.text("description"), read.body());
  }

  private static List<Path> imported(String input) throws IOException {
    String[] pieces = input.split("\f", FILES.size());
    for (int i = 0; i < FILES.size(); i++) {
      texts.put(root.resolve(FILES.get(i)), i < pieces.length ? pieces[i] : "");
    }
    return new RepositoryText(root, probes(), new LeftOut())
        .withImports(root.resolve(FILES.get(0))).stream()
            .map(part -> Machine.local().entry(part.file()).orElseThrow().realPath())
            .toList();
  }

  /** The paths are real, and the texts come from memory. */
  private static Probes probes() {
    return (Probes)
        Proxy.newProxyInstance(
            Probes.class.getClassLoader(),
            new Class<?>[] {Probes.class},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "machine" -> Machine.local();
                  case "environment" -> Map.of("HOME", home.toString());
                  case "read" -> {
                    assertThat(texts).containsKey((Path) arguments[0]);
                    yield Optional.of(texts.get(arguments[0]));
                  }
                  default -> throw new AssertionError(method);
                });
  }
}
