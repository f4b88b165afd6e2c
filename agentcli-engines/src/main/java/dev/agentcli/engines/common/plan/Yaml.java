package dev.agentcli.engines.common.plan;

import dev.agentcli.Json;
import java.util.List;
import java.util.stream.Collectors;

/** Reads single values from YAML, which need not be valid as a whole. */
public final class Yaml {
  private Yaml() {}

  /** A top-level scalar that is plain, quoted, or a block, whose lines are joined. */
  public static String scalar(List<String> yaml, String key) {
    List<String> rest = yaml.stream().dropWhile(line -> !line.startsWith(key + ":")).toList();
    if (rest.isEmpty()) {
      return "";
    }
    String first = rest.get(0).substring(key.length() + 1).strip();
    String more =
        rest.stream()
            .skip(1)
            .takeWhile(line -> line.isEmpty() || line.startsWith(" "))
            .map(String::strip)
            .collect(Collectors.joining(first.startsWith("|") ? "\n" : " "));
    if (first.startsWith("|") || first.startsWith(">")) {
      return more.strip();
    }
    String text = (first + " " + more).strip();
    if (text.length() > 1 && text.startsWith("'") && text.endsWith("'")) {
      return text.substring(1, text.length() - 1).replace("''", "'");
    }
    String unescaped =
        text.startsWith("\"")
            ? Json.parse("[" + text + "]").list().stream().map(Json::string).findFirst().orElse("")
            : "";
    return unescaped.isEmpty() ? text : unescaped;
  }
}
