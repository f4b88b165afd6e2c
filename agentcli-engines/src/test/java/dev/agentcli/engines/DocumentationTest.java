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
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocumentationTest {
  /** Their samples are quoted from example projects, or compiled beside the launcher. */
  private static final Set<String> CHECKED_ELSEWHERE =
      Set.of("testing.md", "fixtures.md", "plugins.md", "launcher.md");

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

  private static List<Path> pages() throws IOException {
    try (Stream<Path> docs = Files.walk(Path.of("../docs"))) {
      return Stream.concat(
              Stream.of(Path.of("../README.md")),
              docs.filter(page -> page.toString().endsWith(".md")))
          .toList();
    }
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
    for (Path page : pages()) {
      if (!CHECKED_ELSEWHERE.contains(page.getFileName().toString())) {
        for (String sample : matches("(?s)```java\\R(.*?)```", page)) {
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
    Path source =
        Files.writeString(folder.resolve("Samples.java"), IMPORTS + String.join("", classes));
    ByteArrayOutputStream errors = new ByteArrayOutputStream();

    int status =
        ToolProvider.getSystemJavaCompiler()
            .run(
                null,
                null,
                errors,
                "-encoding",
                "UTF-8",
                "-cp",
                System.getProperty("java.class.path"),
                source.toString());

    assertThat(status).as(errors.toString(UTF_8)).isZero();
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<String> broken = new ArrayList<>();
    for (Path page : pages()) {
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
