package dev.agentcli.engines.testkit;

import dev.agentcli.Json;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** How two recordings of one turn differ in form: verdict, flags, kinds of record and fields. */
final class Drift {
  private Drift() {}

  /** A line starting with "-" for each thing that went, and with "+" for each that came. */
  static List<String> between(String before, String after) {
    Set<String> old = form(before);
    Set<String> now = form(after);
    return Stream.concat(
            old.stream().filter(fact -> !now.contains(fact)).map(fact -> "- " + fact),
            now.stream().filter(fact -> !old.contains(fact)).map(fact -> "+ " + fact))
        .toList();
  }

  private static Set<String> form(String fixture) {
    Set<String> facts = new TreeSet<>();
    String process = "";
    for (Json line : fixture.lines().map(Json::parse).toList()) {
      List<String> words =
          line.list(line.get("turn").exists() ? "turn" : "probe").stream()
              .map(Json::string)
              .toList();
      if (line.get("fixture").exists()) {
        line.fields().forEach((name, value) -> facts.add(name + " " + value));
      } else if (!words.isEmpty()) {
        process =
            line.get("turn").exists()
                ? "turn"
                : String.join(" ", words.subList(0, Math.min(2, words.size())));
        for (String word : words) {
          facts.add(process + (word.startsWith("-") ? " with " + word.split("=", 2)[0] : ""));
        }
      } else if (line.get("exit").exists()) {
        facts.add(process + " exits " + line.get("exit"));
      } else if (line.get("out").isObject()) {
        Json record = line.get("out");
        String kind =
            (record.string("type")
                    + record.string("event")
                    + record.string("method")
                    + " "
                    + record.string("subtype"))
                .strip();
        fields(process + " prints " + kind + " ", record, facts);
      } else if (!process.equals("turn")) {
        for (String text : (line.string("out") + line.string("err")).lines().toList()) {
          facts.add(process + " prints " + text.strip().replaceAll(" +", " "));
        }
      }
    }
    return facts;
  }

  private static void fields(String path, Json json, Set<String> facts) {
    json.fields().forEach((name, value) -> fields(path + "." + name, value, facts));
    json.list().forEach(item -> fields(path + "[]", item, facts));
    if (json.fields().isEmpty() && json.list().isEmpty()) {
      facts.add(
          path
              + ": "
              + json.toString()
                  .replaceFirst("(?s)^\".*", "text")
                  .replaceFirst("^-?\\d.*", "number"));
    }
  }
}
