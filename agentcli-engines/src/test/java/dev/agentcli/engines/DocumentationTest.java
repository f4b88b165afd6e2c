package dev.agentcli.engines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentationTest {
  /** Their samples are quoted from example projects, or compiled beside the launcher. */
  private static final Set<String> CHECKED_ELSEWHERE =
      Set.of("testing.md", "fixtures.md", "plugins.md", "launcher.md");

  /** A whole program is compiled as it stands, with only its own imports. */
  private static final Pattern PROGRAM = Pattern.compile("(?s)import .*?public class (\\w+)");

  private static final String IMPORTS =
      """
      import com.fasterxml.jackson.annotation.JsonPropertyDescription;
      import dev.agentcli.*;
      import dev.agentcli.engines.*;
      import dev.agentcli.process.Launchers;
      import dev.agentcli.spi.*;
      import dev.agentcli.telemetry.*;
      import dev.agentcli.testkit.*;
      import io.micrometer.core.instrument.MeterRegistry;
      import io.opentelemetry.api.OpenTelemetry;
      import java.math.BigDecimal;
      import java.net.URI;
      import java.nio.file.Path;
      import java.time.Duration;
      import java.util.*;
      record Review(String summary) {}
      class Given { Agent agent; Path repo; String secret; }
      """;

  private static final Path ROOT = Path.of("..");

  private static List<Path> pages() throws IOException {
    List<Path> pages = files("docs", ".md");
    pages.add(ROOT.resolve("README.md"));
    return pages;
  }

  /** Leaves out build output, which another build may be writing. */
  private static List<Path> files(String folder, String ending) throws IOException {
    List<Path> found = new ArrayList<>();
    try (Stream<Path> entries = Files.list(ROOT.resolve(folder))) {
      for (Path entry : entries.toList()) {
        String name = entry.getFileName().toString();
        if (Files.isDirectory(entry) && !name.equals("target")) {
          found.addAll(files(folder + "/" + name, ending));
        } else if (name.endsWith(ending)) {
          found.add(entry);
        }
      }
    }
    return found;
  }

  /** The libraries' code, with each string that is split over lines joined again. */
  private static List<String> sources() throws IOException {
    List<String> sources = new ArrayList<>();
    for (String module : List.of("api", "process", "engines", "testkit")) {
      for (Path file : files("agentcli-" + module + "/src/main/java", ".java")) {
        sources.add(Files.readString(file).replaceAll("\"\\s*\\+\\s*\"", ""));
      }
    }
    return sources;
  }

  private static List<String> matches(String pattern, Path page) throws IOException {
    return Pattern.compile(pattern)
        .matcher(Files.readString(page))
        .results()
        .map(match -> match.group(1))
        .toList();
  }

  @Test
  void everySampleCompiles(@TempDir Path folder) throws IOException {
    List<String> classes = new ArrayList<>();
    List<String> programs = new ArrayList<>();
    for (Path page : pages()) {
      if (!CHECKED_ELSEWHERE.contains(page.getFileName().toString())) {
        for (String sample : matches("(?s)```java\\R(.*?)```", page)) {
          Matcher program = PROGRAM.matcher(sample);
          if (program.lookingAt()) {
            Path file = folder.resolve(program.group(1) + ".java");
            programs.add(Files.writeString(file, sample).toString());
            continue;
          }
          classes.add(
              "class Sample%d extends Given { %s }%n"
                  .formatted(
                      classes.size(),
                      sample.contains("class ")
                          ? sample
                          : "void run() throws Exception {\n" + sample + "}"));
        }
      }
    }
    assertThat(classes).hasSizeGreaterThan(15);
    assertThat(programs).hasSizeGreaterThanOrEqualTo(6);
    Path source =
        Files.writeString(folder.resolve("Samples.java"), IMPORTS + String.join("", classes));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    List<String> arguments = new ArrayList<>(programs);
    arguments.addAll(
        List.of(
            "-encoding", "UTF-8", "-cp", System.getProperty("java.class.path"), source.toString()));

    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(null, null, errors, arguments.toArray(String[]::new));

    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  /** So each engine on that page is one that a test runs. */
  @Test
  void thePluginsPageQuotesTestedCode() throws IOException {
    List<Path> quoted = files("examples/plugin/src", ".java");
    for (String name : List.of("TwoWayPluginTest", "real/PluginEngines", "real/PluginsTest")) {
      quoted.add(Path.of("src/test/java/dev/agentcli/engines", name + ".java"));
    }
    StringBuilder source = new StringBuilder();
    for (Path file : quoted) {
      source.append(Files.readString(file));
    }

    assertThat(matches("(?s)```java\\R(.*?)```", ROOT.resolve("docs/plugins.md")))
        .isNotEmpty()
        .allSatisfy(sample -> assertThat(source).containsIgnoringWhitespaces(sample));
  }

  @Test
  void everyQuotedMessageIsInTheSource() throws IOException {
    List<String> messages = matches("(?m)^\\| `([^`]* [^`]*)` \\|", ROOT.resolve("docs/errors.md"));
    List<String> sources = sources();

    assertThat(messages).hasSizeGreaterThan(30);
    assertThat(messages)
        .filteredOn(message -> sources.stream().noneMatch(source -> has(source, message)))
        .isEmpty();
  }

  /** An ellipsis stands for a part that varies, within one statement. */
  private static boolean has(String source, String message) {
    List<String> parts = List.of(message.split("…", -1));
    return source.contains(parts.get(0))
        && Pattern.compile(String.join("[^;]*", parts.stream().map(Pattern::quote).toList()))
            .matcher(source)
            .find();
  }

  @Test
  void everyPageThatTheCodeNamesExists() throws IOException {
    Pattern page = Pattern.compile("\\bdocs/[\\w/-]+\\.md");

    assertThat(sources().stream().flatMap(source -> page.matcher(source).results()))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(ROOT.resolve(name.group())).exists());
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<Path> pages = pages();
    pages.add(ROOT.resolve("CHANGELOG.md"));
    pages.addAll(files("examples", "README.md"));
    List<String> broken = new ArrayList<>();
    for (Path page : pages) {
      for (String link : matches("\\]\\((?!https?:)([^)\\s]+)\\)", page)) {
        String[] parts = link.split("#", 2);
        Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
        if (!Files.exists(target)
            || (parts.length == 2
                && matches("(?m)^#+ (.*)$", target).stream()
                    .noneMatch(
                        heading ->
                            heading
                                .toLowerCase(Locale.ROOT)
                                .replaceAll("[^\\w -]", "")
                                .replace(' ', '-')
                                .equals(parts[1])))) {
          broken.add(page + ": " + link);
        }
      }
    }
    assertThat(broken).isEmpty();
  }
}
