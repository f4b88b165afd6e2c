package dev.agentcli.process.windows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A target of .ci/fuzz: arguments, with a NUL between each two, survive Windows' splitting. */
public final class CommandLineFuzzer {
  private CommandLineFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    List<String> arguments = List.of(new String(input, UTF_8).split("\0", -1));
    String line = CommandLine.of(new Invocation(Path.of("a b"), arguments, Path.of("."), Map.of()));

    assertThat(line).startsWith("\"a b\" ");
    assertThat(split(line.substring("\"a b\"".length()))).isEqualTo(arguments);
  }

  /** The rules of Microsoft's C runtime, from its documentation. */
  private static List<String> split(String line) {
    List<StringBuilder> words = new ArrayList<>();
    boolean inWord = false;
    boolean quoted = false;
    int index = 0;
    while (index < line.length()) {
      if (!quoted && (line.charAt(index) == ' ' || line.charAt(index) == '\t')) {
        inWord = false;
        index++;
        continue;
      }
      if (!inWord) {
        words.add(new StringBuilder());
        inWord = true;
      }
      StringBuilder word = words.get(words.size() - 1);
      int slashes = 0;
      while (line.startsWith("\\", index + slashes)) {
        slashes++;
      }
      index += slashes;
      if (line.startsWith("\"", index)) {
        word.append("\\".repeat(slashes / 2));
        boolean doubled = slashes % 2 == 0 && quoted && line.startsWith("\"\"", index);
        if (slashes % 2 == 1 || doubled) {
          word.append('"');
        } else {
          quoted = !quoted;
        }
        index += doubled ? 2 : 1;
      } else if (slashes > 0) {
        word.append("\\".repeat(slashes));
      } else {
        word.append(line.charAt(index++));
      }
    }
    return words.stream().map(StringBuilder::toString).toList();
  }
}
