package dev.agentcli.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentationTest {
  private static final Path EXAMPLE =
      Path.of(
          "../examples/downstream-test/src/test/java/com/example/review/ReviewServiceTest.java");

  @ParameterizedTest
  @ValueSource(strings = {"testing.md", "fixtures.md"})
  void codeIsQuotedFromTheExampleProject(String page) throws IOException {
    String source = Files.readString(EXAMPLE);

    assertThat(blocks(page, "java"))
        .isNotEmpty()
        .allSatisfy(block -> assertThat(source).containsIgnoringWhitespaces(block));
  }

  @Test
  void sampleFixtureIsOne() throws IOException {
    assertThat(Fixture.parse(blocks("fixtures.md", "json").get(0)).cliVersion()).isEqualTo("1.0");
  }

  private static List<String> blocks(String page, String language) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Path.of("../docs", page)))
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
