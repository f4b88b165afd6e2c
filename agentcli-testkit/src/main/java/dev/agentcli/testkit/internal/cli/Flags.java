package dev.agentcli.testkit.internal.cli;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The flags of one command. A declaration is a list of words such as {@code -m|--model=}: after the
 * names, {@code =} takes a value, {@code =a,b} one of those values, {@code =?} an optional value
 * and {@code =*} one or more. A leading {@code ~} keeps a flag out of the help.
 */
public final class Flags {
  private record Flag(List<String> names, boolean hidden, @Nullable String value) {}

  /** A command line's flags, each under its last declared name, and its other words. */
  public record Parsed(Map<String, List<String>> flags, List<String> words) {
    public boolean has(String flag) {
      return flags.containsKey(flag);
    }

    public List<String> values(String flag) {
      return flags.getOrDefault(flag, List.of());
    }

    public Optional<String> value(String flag) {
      return values(flag).stream().reduce((first, last) -> last);
    }
  }

  /** A command line that the CLI would not accept. */
  public static final class Rejected extends RuntimeException {
    public final String word;

    Rejected(String problem, String word) {
      super(problem + " '" + word + "'");
      this.word = word;
    }
  }

  private final Map<String, Flag> byName = new LinkedHashMap<>();

  public Flags(String declaration) {
    for (String word : declaration.strip().split("\\s+", -1)) {
      String[] parts = word.replace("~", "").split("=", 2);
      Flag flag =
          new Flag(
              List.of(parts[0].split("\\|", -1)),
              word.startsWith("~"),
              parts.length > 1 ? parts[1] : null);
      flag.names().forEach(name -> byName.put(name, flag));
    }
  }

  public String help(String usage, String... subcommands) {
    StringBuilder help = new StringBuilder("Usage: " + usage + "\n");
    if (subcommands.length > 0) {
      help.append("\nCommands:\n  ").append(String.join("\n  ", subcommands)).append('\n');
    }
    help.append("\nOptions:");
    byName.values().stream()
        .distinct()
        .filter(flag -> !flag.hidden())
        .forEach(flag -> help.append("\n  ").append(String.join(", ", flag.names())));
    return help.toString();
  }

  public Parsed parse(List<String> arguments) {
    return parse(arguments, Set.of());
  }

  /** Stops at the first of these subcommands, and leaves it and the rest as words. */
  public Parsed parse(List<String> arguments, Set<String> subcommands) {
    Map<String, List<String>> found = new HashMap<>();
    List<String> words = new ArrayList<>();
    Deque<String> rest = new ArrayDeque<>(arguments);
    while (!rest.isEmpty() && !subcommands.contains(rest.peek())) {
      String word = rest.remove();
      if (word.equals("--")) {
        break;
      }
      if (!isFlag(word)) {
        words.add(word);
        continue;
      }
      String[] parts = word.split("=", 2);
      Flag flag = byName.get(parts[0]);
      if (flag == null) {
        throw new Rejected("unknown option", parts[0]);
      }
      List<String> values = values(flag, parts, rest);
      found
          .computeIfAbsent(flag.names().get(flag.names().size() - 1), name -> new ArrayList<>())
          .addAll(values);
    }
    words.addAll(rest);
    return new Parsed(found, words);
  }

  private static List<String> values(Flag flag, String[] parts, Deque<String> rest) {
    String rule = flag.value();
    List<String> values = new ArrayList<>(List.of(parts).subList(1, parts.length));
    if (rule == null) {
      return values;
    }
    while (parts.length == 1
        && (values.isEmpty() || rule.equals("*"))
        && !rest.isEmpty()
        && !isFlag(rest.element())) {
      values.add(rest.remove());
    }
    if (values.isEmpty() && !rule.equals("?")) {
      throw new Rejected("missing value for", parts[0]);
    }
    if (rule.contains(",") && !List.of(rule.split(",", -1)).containsAll(values)) {
      throw new Rejected("invalid value for", parts[0]);
    }
    return values;
  }

  private static boolean isFlag(String word) {
    return word.startsWith("-") && !word.equals("-");
  }
}
