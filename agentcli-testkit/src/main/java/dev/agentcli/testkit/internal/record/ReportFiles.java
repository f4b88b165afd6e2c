package dev.agentcli.testkit.internal.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The private files that start empty: a CLI reports in them what its output leaves out. */
final class ReportFiles {
  /** A JSON string, or a field whose value is one. */
  private static final Pattern STRING =
      Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"(\\s*+:\\s*+(\"(?:[^\"\\\\]++|\\\\.)*+\")?)?");

  private static final Pattern KEPT_FIELD =
      Pattern.compile("(?i).*(reason|model|version|method|role|type|kind|status|event.name)");

  private final Machine machine;
  private final Map<String, Long> offsets = new TreeMap<>();

  ReportFiles(Command command, Machine machine) {
    this.machine = machine;
    command.privateFiles().entrySet().stream()
        .filter(file -> file.getValue().isEmpty())
        .forEach(file -> offsets.put(file.getKey(), 0L));
  }

  /** The whole lines that each has gained since the last call, as the texts of entries. */
  List<String> growth(Path folder) {
    List<String> added = new ArrayList<>();
    for (Map.Entry<String, Long> file : offsets.entrySet()) {
      try (InputStream in =
          machine.open(PathText.resolve(folder, file.getKey()), file.getValue())) {
        String text = new String(in.readAllBytes(), UTF_8);
        text = text.substring(0, text.lastIndexOf('\n') + 1);
        if (!text.isEmpty()) {
          file.setValue(file.getValue() + text.getBytes(UTF_8).length);
          added.add(Json.object("name", file.getKey(), "text", outline(text)) + "\n");
        }
      } catch (IOException e) {
        // The launcher has removed the folder.
      }
    }
    return added;
  }

  /**
   * Keeps the layout, the numbers and the words that classify. The other strings may be pieces of a
   * secret, or name the user and the machine. What is no JSON is kept.
   */
  static String outline(String text) {
    return STRING
        .matcher(text)
        .replaceAll(
            found -> {
              String value = found.group(3);
              if (found.group(2) == null) {
                return found.group(1).matches("[a-z_]{1,24}") ? "$0" : "\"\"";
              } else if (value == null || KEPT_FIELD.matcher(found.group(1)).matches()) {
                return "$0";
              }
              String field = found.group().substring(0, found.group().length() - value.length());
              return Matcher.quoteReplacement(
                  field + (value.startsWith("\"{") ? "\"{}\"" : "\"\""));
            });
  }
}
