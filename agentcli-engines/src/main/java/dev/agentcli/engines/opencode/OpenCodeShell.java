package dev.agentcli.engines.opencode;

import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.PathRule;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.stream.Stream;

/** The deny rules of the user and the repository, as they bind the commands that the host runs. */
final class OpenCodeShell {
  private final Path base;
  private final String home;
  private final List<Path> roots;

  /** The rules take a path to be relative to the base. */
  OpenCodeShell(Plan plan, Path base) {
    this.base = base;
    home = slashed(Locations.home(plan.probes()));
    roots = Locations.roots(plan.request());
  }

  CommandRules rules(List<AgentProfile> profiles) {
    List<Predicate<Path>> unreadable = new ArrayList<>();
    List<Predicate<Path>> unwritable = new ArrayList<>();
    List<Predicate<String>> forbidden = new ArrayList<>();
    List<Path> named = new ArrayList<>();
    for (AgentProfile profile : profiles) {
      List<AgentProfile.Rule> reads = expanded(profile, "read");
      List<AgentProfile.Rule> edits = expanded(profile, "edit");
      // A rule about all that is outside would hide the toolchains, and the sandbox has the rest.
      List<AgentProfile.Rule> outside =
          expanded(profile, "external_directory").stream()
              .filter(rule -> !rule.pattern().equals("*"))
              .toList();
      if (deniesAny(reads)) {
        unreadable.add(new PathRule(List.of(base, reads), path -> denies(reads, path)));
      }
      if (deniesAny(outside)) {
        unreadable.add(
            new PathRule(
                List.of(base, outside, roots),
                path -> roots.stream().noneMatch(path::startsWith) && denies(outside, path)));
      }
      if (deniesAny(edits)) {
        unwritable.add(new PathRule(List.of(base, edits), path -> denies(edits, path)));
      }
      Stream.of(reads, edits, outside)
          .flatMap(List::stream)
          .flatMap(this::place)
          .forEach(named::add);
      List<AgentProfile.Rule> commands = profile.rulesOf("bash");
      forbidden.add(line -> !line.isBlank() && lastDenies(commands, rule -> names(rule, line)));
    }
    return new CommandRules(unreadable, unwritable, named, forbidden);
  }

  private List<AgentProfile.Rule> expanded(AgentProfile profile, String tool) {
    return profile.rulesOf(tool).stream()
        .map(
            rule ->
                new AgentProfile.Rule(
                    tool,
                    rule.pattern()
                        .replaceFirst("^(~|\\$HOME)(?=/|$)", Matcher.quoteReplacement(home)),
                    rule.denies()))
        .toList();
  }

  private static boolean deniesAny(List<AgentProfile.Rule> rules) {
    return rules.stream().anyMatch(AgentProfile.Rule::denies);
  }

  /** The file or folder that a deny rule names outright. */
  private Stream<Path> place(AgentProfile.Rule rule) {
    String path = rule.pattern().replaceFirst("/\\*+$", "");
    try {
      return rule.denies() && !path.matches("(?s).*[*?].*")
          ? Stream.of(PathText.resolve(base, path).normalize())
          : Stream.empty();
    } catch (InvalidPathException e) {
      return Stream.empty();
    }
  }

  /** A folder stands for all in it, so one under which a later rule allows something is kept. */
  private boolean denies(List<AgentProfile.Rule> rules, Path path) {
    List<String> spellings =
        Objects.equals(path.getRoot(), base.getRoot())
            ? List.of(slashed(path), slashed(base.relativize(path)))
            : List.of(slashed(path));
    return lastDenies(rules, rule -> spellings.stream().anyMatch(name -> covers(rule, name)));
  }

  private static boolean covers(AgentProfile.Rule rule, String name) {
    String pattern = rule.pattern();
    return AgentProfile.matches(pattern, name)
        || (rule.denies()
            ? pattern.endsWith("*") && AgentProfile.matches(pattern, name + "/")
            : name.isEmpty() || pattern.startsWith(name + "/"));
  }

  /** A closing " *" also matches nothing. */
  private static boolean names(AgentProfile.Rule rule, String command) {
    return AgentProfile.matches(rule.pattern(), command)
        || (rule.pattern().endsWith(" *") && AgentProfile.matches(rule.pattern(), command + " "));
  }

  private static boolean lastDenies(
      List<AgentProfile.Rule> rules, Predicate<AgentProfile.Rule> applies) {
    return rules.stream()
        .filter(applies)
        .reduce((earlier, later) -> later)
        .filter(AgentProfile.Rule::denies)
        .isPresent();
  }

  private static String slashed(Path path) {
    return PathText.of(path).replace('\\', '/');
  }
}
