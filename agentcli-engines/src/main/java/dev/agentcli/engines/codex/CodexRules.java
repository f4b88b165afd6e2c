package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The files of command rules in one of Codex's folders. They are programs, which only Codex runs.
 */
final class CodexRules {
  private static final Pattern RESTRICTION = Pattern.compile("[\"'](forbidden|prompt|deny)[\"']");

  private static final Pattern CALL = Pattern.compile("\\bprefix_rule\\s*\\(");
  private static final Pattern PATTERN =
      Pattern.compile("(?:^|pattern\\s*=)\\s*(\\[(?:[^\\[\\]]++|\\[[^\\[\\]]*+\\])*+\\])\\s*[,)]");

  private CodexRules() {}

  static List<Path> in(Path folder, Probes probes) {
    return probes.list(folder.resolve("rules")).stream()
        .filter(file -> PathText.name(file).endsWith(".rules"))
        .toList();
  }

  /**
   * The commands that these folders' rules forbid or ask about, for a shell that Codex does not
   * run. A rule that is computed cannot be known here, and then forbids all.
   */
  static List<Predicate<String>> forbidding(Plan plan, List<Path> folders) {
    List<Predicate<String>> tests = new ArrayList<>();
    for (Path folder : folders) {
      for (Path file : restricting(folder, plan.probes())) {
        String text = plan.probes().read(file).orElse("").replaceAll("(?m)^\\s*#.*", "");
        List<List<Json>> prefixes = new ArrayList<>();
        for (String call : CALL.split(text, -1)) {
          Matcher pattern = PATTERN.matcher(call);
          long restrictions = RESTRICTION.matcher(call).results().count();
          if (restrictions > 0) {
            boolean literal = restrictions == 1 && pattern.find();
            prefixes.add(
                literal
                    ? Json.parseRelaxed(pattern.group(1).replace('\'', '"')).list()
                    : List.of());
          }
        }
        if (prefixes.contains(List.of())) {
          plan.leftOut()
              .add(
                  file,
                  "agentcli cannot follow its rules, so only Codex's own shell runs commands");
        }
        prefixes.forEach(prefix -> tests.add(command -> startsWith(command, prefix)));
      }
    }
    return tests;
  }

  /** A word of the prefix may be a list of alternatives. */
  private static boolean startsWith(String command, List<Json> prefix) {
    String[] words = command.split("\\s+", prefix.size() + 1);
    return words.length >= prefix.size()
        && IntStream.range(0, prefix.size())
            .allMatch(
                i ->
                    prefix.get(i).equals(Json.of(words[i]))
                        || prefix.get(i).list().contains(Json.of(words[i])));
  }

  /** Those that do more than allow, and so must not be left out. */
  static List<Path> restricting(Path folder, Probes probes) {
    return in(folder, probes).stream()
        .filter(file -> RESTRICTION.matcher(probes.read(file).orElse("")).find())
        .toList();
  }
}
