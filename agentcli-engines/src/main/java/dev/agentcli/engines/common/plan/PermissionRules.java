package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.PathText;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Permission rules in Claude Code's form, such as {@code Read(.env)}, as they bind the commands
 * that agentcli runs.
 */
public final class PermissionRules {
  private static final Pattern RULE = Pattern.compile("(?s)(\\w+|\\*)(?:\\((.*)\\))?");
  private static final Pattern SPECIAL = Pattern.compile("(?<!\\\\)[*?\\[]");

  private final Plan plan;
  private final List<Predicate<Path>> unreadable = new ArrayList<>();
  private final List<Predicate<Path>> unwritable = new ArrayList<>();
  private final List<Map<String, List<String>>> texts = new ArrayList<>();
  private final List<Path> named = new ArrayList<>();
  private final List<Predicate<String>> forbidden = new ArrayList<>();
  private final List<Predicate<String>> asked = new ArrayList<>();

  /** Takes what gives the rules of the kinds "deny" and "ask", file by file. */
  public PermissionRules(Plan plan, Function<String, List<List<String>>> rulesByFile) {
    this.plan = plan;
    for (String kind : List.of("deny", "ask")) {
      for (List<String> rules : rulesByFile.apply(kind)) {
        texts.add(Map.of(kind, rules));
        // From the last, since an exception counts for the rules before it.
        Map<String, List<Predicate<Path>>> exceptions = new HashMap<>();
        for (int at = rules.size() - 1; at >= 0; at--) {
          add(rules.get(at), kind.equals("ask"), exceptions);
        }
      }
    }
  }

  /** A folder as a rule names it: as a pattern, after a second slash, and with C:\dir as /c/dir. */
  public static String patternOf(Path folder, Plan plan) {
    String text = PathText.exact(folder);
    String path =
        (plan.isWindows() ? text.replace('\\', '/') : text).replaceAll("[\\[\\]*?\\\\]", "\\\\$0");
    return path.startsWith("/")
        ? "/" + path
        : "//" + Character.toLowerCase(path.charAt(0)) + path.substring(2);
  }

  public CommandRules forCommands() {
    return new CommandRules(asOne(unreadable), asOne(unwritable), named, forbidden);
  }

  /** The named paths are where the patterns start, with their links followed. */
  private List<Predicate<Path>> asOne(List<Predicate<Path>> rules) {
    return rules.isEmpty()
        ? List.of()
        : List.of(
            new PathRule(
                List.of(texts, named, Locations.roots(plan.request())),
                path -> rules.stream().anyMatch(rule -> rule.test(path))));
  }

  /** Whether the handler is to be asked about a command line. With no handler it is forbidden. */
  public boolean asksAbout(String line) {
    return Stream.of(line.split("[;&|\\n()`]"))
        .anyMatch(command -> asked.stream().anyMatch(rule -> rule.test(command.strip())));
  }

  /** Whether a rule denies reading this file, or asks about that. */
  public boolean guardsReading(Path file) {
    return unreadable.stream().anyMatch(rule -> rule.test(file));
  }

  /** Likewise for changing it. */
  public boolean guardsWriting(Path file) {
    return guardsReading(file) || unwritable.stream().anyMatch(rule -> rule.test(file));
  }

  public boolean isEmpty() {
    return texts.stream().flatMap(file -> file.values().stream()).allMatch(List::isEmpty);
  }

  private void add(String rule, boolean asks, Map<String, List<Predicate<Path>>> exceptions) {
    Matcher parts = RULE.matcher(rule.strip());
    if (!parts.matches()) {
      return;
    }
    String pattern = Objects.requireNonNullElse(parts.group(2), "").strip();
    boolean whole = pattern.matches("\\**");
    List<Predicate<Path>> excepted =
        exceptions.computeIfAbsent(parts.group(1), tool -> new ArrayList<>());
    if (pattern.startsWith("!")) {
      if (isRelative(pattern.substring(1)) && pattern.length() > 1) {
        excepted.add(files(pattern.substring(1)));
      }
      return;
    } else if (asks && whole) {
      // The level answers a question about a whole tool.
      return;
    }
    switch (parts.group(1)) {
      case "Bash", "*" ->
          (asks && plan.request().hasApprovalHandler() ? asked : forbidden)
              .add(whole ? line -> true : command(pattern));
      // Nobody can be asked about a file in the middle of a command.
      case "Read" -> unreadable.add(whole ? path -> true : files(pattern, excepted));
      case "Edit", "Write" -> unwritable.add(whole ? path -> true : files(pattern, excepted));
      default -> {}
    }
  }

  /** A last ":*" or " *" stands for any more arguments, or none. */
  private static Predicate<String> command(String pattern) {
    String start = pattern.replaceFirst("[: ]\\*$", "");
    Wildcards exact = Wildcards.ofCommand(start);
    Wildcards longer = Wildcards.ofCommand(start.equals(pattern) ? start : start + " *");
    return line -> exact.matches(line) || longer.matches(line);
  }

  private static boolean isRelative(String pattern) {
    return !pattern.startsWith("/") && !pattern.startsWith("~/");
  }

  /** No exception reaches an anchored rule, or a file whose folder the rule names. */
  private Predicate<Path> files(String pattern, List<Predicate<Path>> exceptions) {
    Predicate<Path> rule = files(pattern);
    int count = isRelative(pattern) ? exceptions.size() : 0;
    return path ->
        rule.test(path)
            && (exceptions.stream().limit(count).noneMatch(exception -> exception.test(path))
                || rule.test(Objects.requireNonNullElse(path.getParent(), path)));
  }

  /** A pattern as in .gitignore, from the root, the home or the directory. */
  private Predicate<Path> files(String pattern) {
    Path directory = plan.request().directory();
    String rest = pattern.replaceFirst("(/\\*\\*|/)+$", "");
    if (pattern.startsWith("//")) {
      // On Windows, //c/dir is C:\dir.
      return plan.isWindows() && rest.matches("//\\w(/.*)?")
          ? under(PathText.parse(rest.charAt(2) + ":\\"), rest.substring(3))
          : under(Objects.requireNonNull(directory.getRoot()), rest);
    } else if (pattern.startsWith("~/")) {
      return under(Locations.home(plan.probes()), rest.substring(1));
    }
    String relative = rest.replaceFirst("^\\.(/|$)", "");
    Predicate<Path> here = under(directory, relative);
    if (relative.contains("/")) {
      return here;
    }
    return Locations.roots(plan.request()).stream()
        .map(root -> under(root, "**/" + relative))
        .reduce(here, Predicate::or);
  }

  private Predicate<Path> under(Path base, String pattern) {
    List<String> segments = Stream.of(pattern.split("/")).filter(name -> !name.isEmpty()).toList();
    Path fixed = base;
    int next = 0;
    try {
      while (next < segments.size() && !SPECIAL.matcher(segments.get(next)).find()) {
        fixed =
            PathText.resolve(fixed, segments.get(next++).replaceAll("\\\\(.)", "$1")).normalize();
      }
    } catch (InvalidPathException e) {
      // No file has such a name.
      return path -> false;
    }
    // A command may meet the place by the rule's name or by its real one.
    List<Path> starts =
        Stream.concat(Stream.of(fixed), plan.probes().realPath(fixed).stream()).distinct().toList();
    named.addAll(starts);
    Predicate<List<String>> below = Wildcards.ofPathsUnder(segments.subList(next, segments.size()));
    return path ->
        starts.stream().anyMatch(start -> path.startsWith(start) && below.test(names(start, path)));
  }

  private static List<String> names(Path start, Path path) {
    List<String> names = new ArrayList<>();
    for (int at = start.getNameCount(); at < path.getNameCount(); at++) {
      names.add(PathText.name(path.getName(at)));
    }
    return names;
  }
}
