package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MainTest {
  private final ByteArrayOutputStream output = new ByteArrayOutputStream();

  @Test
  void theDemoPrintsProgressAndEachOutcome() {
    assertThat(run()).as("%s", output).isZero();

    String text = output.toString(UTF_8);
    assertThat(text).contains("resumes its session (attempt 2)", "[6/6]", "CONTEXT_OVERFLOW");
    assertThat(
            text.lines().filter(line -> line.matches("\\w+ +\\w+ +COMPLETED .*Added the policy")))
        .hasSize(5);
    // A response is 120 tokens. The retried job had one before its rate limit, and two after.
    assertThat(text).containsPattern("claude +COMPLETED +demo +2 +\\d+ B +360\\+? +0.02");
  }

  @ParameterizedTest
  @CsvSource({
    "claude, a/shop, b/shop, Two repositories are named 'shop'",
    "nobody, a, b, There is no engine 'nobody'",
    "claude, a, b, is not empty"
  })
  void aBadSubmissionIsRefusedBeforeItStarts(
      String engine, String one, String other, String message, @TempDir Path patches)
      throws IOException {
    Files.writeString(patches.resolve("a.patch"), "earlier");

    assertThat(
            run(
                "submit",
                "--task=Do it",
                "--engines=" + engine,
                "--patches=" + patches,
                one,
                other))
        .isEqualTo(2);
    assertThat(output.toString(UTF_8)).contains(message);
  }

  private int run(String... arguments) {
    PrintStream out = new PrintStream(output, true, UTF_8);
    return Main.run(out, out, arguments);
  }
}
