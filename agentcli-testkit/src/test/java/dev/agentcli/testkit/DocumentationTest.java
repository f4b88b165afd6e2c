package dev.agentcli.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentationTest {
  private static final List<String> QUOTED =
      List.of(
          "../examples/downstream-test/src/test/java/com/example/review/ReviewServiceTest.java",
          "../agentcli-engines/src/test/java/dev/agentcli/engines/testkit/ScriptedModelSampleTest.java");

  @ParameterizedTest
  @ValueSource(
      classes = {
        FakeAgent.class,
        Script.class,
        Reply.class,
        ScriptedHome.class,
        ScriptedModel.class
      })
  void everyMethodIsInTheManual(Class<?> type) throws IOException {
    String manual = Files.readString(Path.of("../docs/testing.md"));

    assertThat(type.getDeclaredMethods())
        .filteredOn(method -> Modifier.isPublic(method.getModifiers()))
        .extracting(Method::getName)
        .filteredOn(name -> !name.equals("toString"))
        .isNotEmpty()
        .allMatch(name -> manual.contains("`" + name + "(") || manual.contains("." + name + "("));
  }

  @ParameterizedTest
  @ValueSource(strings = {"testing.md", "fixtures.md"})
  void codeIsQuotedFromTests(String page) throws IOException {
    StringBuilder source = new StringBuilder();
    for (String file : QUOTED) {
      source.append(Files.readString(Path.of(file)));
    }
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
