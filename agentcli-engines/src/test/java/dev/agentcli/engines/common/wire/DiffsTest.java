package dev.agentcli.engines.common.wire;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiffsTest {
  @Test
  void distantChangesGetHunksOfTheirOwn() {
    String before = "a\nb\nc\nd\ne\nf\ng\nh\ni\nj";
    assertThat(Diffs.of("/f", before, before.replace("a", "A").replace("j", "j\n")))
        .isEqualTo(
            """
            --- /f
            +++ /f
            @@ -1,4 +1,4 @@
            -a
            +A
             b
             c
             d
            @@ -7,4 +7,4 @@
             g
             h
             i
            -j
            \\ No newline at end of file
            +j
            """);
    assertThat(Diffs.of("/f", before, before)).isEmpty();
  }

  @Test
  void aFileComesAndGoesAndItsNameStaysOnOneLine() {
    assertThat(Diffs.added("/a\n+b", "x\n"))
        .isEqualTo("--- /dev/null\n+++ \"/a\\012+b\"\n@@ -0,0 +1,1 @@\n+x\n");
    assertThat(Diffs.deleted("/f", "x\n"))
        .isEqualTo("--- /f\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-x\n");
  }

  /** The longest texts differ in more lines than are searched for. */
  @Test
  void gitAppliesEveryDiff(@TempDir Path directory) throws Exception {
    Random random = new Random(1);
    String[] results = new String[200];
    StringBuilder patch = new StringBuilder();
    for (int i = 0; i < results.length; i++) {
      int length = i < 3 ? 5000 : 30;
      String before = text(random, length);
      results[i] =
          i % 2 == 0 ? text(random, length) : before.replace("1\n2", "9").replace("3\r", "3\n4");
      Files.writeString(directory.resolve("f " + i), before);
      patch.append(Diffs.of("f " + i, before, results[i]));
    }
    Files.writeString(directory.resolve("patch"), patch);

    Process git =
        new ProcessBuilder(
                "git", "-c", "core.autocrlf=false", "apply", "-p0", "--whitespace=nowarn", "patch")
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .start();

    assertThat(git.getInputStream()).isEmpty();
    assertThat(git.waitFor()).isZero();
    for (int i = 0; i < results.length; i++) {
      assertThat(Files.readString(directory.resolve("f " + i))).isEqualTo(results[i]);
    }
  }

  private static String text(Random random, int length) {
    return IntStream.range(0, random.nextInt(length))
            .mapToObj(i -> random.nextInt(5) + (random.nextInt(9) == 0 ? "\r\n" : "\n"))
            .collect(Collectors.joining())
        + (random.nextBoolean() ? "" : "end");
  }
}
