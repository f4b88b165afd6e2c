package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.PathRule;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Stream;

/** The user's and the repository's rules for tools, as they bind commands. */
final class GeminiCommandRules {
  private record Rule(Predicate<String> matches, boolean denies) {}

  private GeminiCommandRules() {}

  /** Takes the rules in the order in which they are tried. */
  static CommandRules of(List<Json> configured, Path directory) {
    List<Json> rules =
        configured.stream()
            .filter(rule -> !rule.get("mcpName").exists() && !rule.get("subagent").exists())
            .filter(rule -> !rule.get("toolAnnotations").exists() && !rule.isFalse("interactive"))
            .toList();
    return new CommandRules(
        paths(rules, "read_file", directory).toList(),
        Stream.of("write_file", "replace").flatMap(tool -> paths(rules, tool, directory)).toList(),
        List.of(),
        denial(forTool(rules, GeminiRules.SHELL), GeminiCommandRules::matchesCommand).toList());
  }

  private static Stream<Json> forTool(List<Json> rules, String tool) {
    return rules.stream()
        .filter(
            rule -> GeminiPolicyFiles.tools(rule).stream().anyMatch(Set.of("*", tool)::contains));
  }

  /** A rule that denies a whole file tool says nothing of any file. */
  private static Stream<Predicate<Path>> paths(List<Json> rules, String tool, Path directory) {
    Stream<Json> ofFiles =
        forTool(rules, tool)
            .filter(rule -> !GeminiRules.isForCommands(rule))
            .filter(rule -> rule.get("argsPattern").exists() || !denies(rule));
    return denial(ofFiles, rule -> matchesArgument("file_path", rule.string("argsPattern")))
        .map(
            denied ->
                new PathRule(
                    List.of(rules, tool, directory),
                    path ->
                        denied.test(PathText.of(path))
                            || (path.startsWith(directory)
                                && denied.test(PathText.of(directory.relativize(path))))));
  }

  /** Whether the first rule that matches denies, unless none can. */
  private static Stream<Predicate<String>> denial(
      Stream<Json> given, Function<Json, Predicate<String>> matcher) {
    List<Rule> rules = given.map(rule -> new Rule(matcher.apply(rule), denies(rule))).toList();
    Predicate<String> denied =
        text ->
            rules.stream().filter(rule -> rule.matches.test(text)).limit(1).anyMatch(Rule::denies);
    return rules.stream().anyMatch(Rule::denies) ? Stream.of(denied) : Stream.empty();
  }

  private static boolean denies(Json rule) {
    return rule.string("decision").equals("deny");
  }

  private static Predicate<String> matchesCommand(Json rule) {
    List<String> prefixes = GeminiPolicyFiles.strings(rule.get("commandPrefix"));
    if (!prefixes.isEmpty()) {
      return line -> prefixes.stream().anyMatch(prefix -> (line + " ").startsWith(prefix + " "));
    }
    String regex = rule.string("commandRegex");
    return matchesArgument(
        "command",
        regex.isEmpty() ? rule.string("argsPattern") : "\"command\":\"(?:" + regex + ")");
  }

  /** Gemini CLI searches a call's input as JSON, with a NUL on each side of an argument. */
  private static Predicate<String> matchesArgument(String name, String regex) {
    try {
      Pattern pattern = Pattern.compile(regex.replace("\\0", "\\x00"));
      return value -> pattern.matcher("{\0\"" + name + "\":" + Json.of(value) + "\0}").find();
    } catch (PatternSyntaxException e) {
      throw new RequestRefusedException(
          "A pattern in Gemini CLI's policy cannot be applied to commands: "
              + e.getDescription()
              + " in "
              + regex);
    }
  }
}
