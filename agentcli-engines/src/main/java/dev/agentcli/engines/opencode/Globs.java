package dev.agentcli.engines.opencode;

import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the files of a repository that a pattern in OpenCode's {@code instructions} names. */
final class Globs {
  private static final int MAX_FOLDERS = 20_000;
  private static final int MAX_ALTERNATIVES = 100;
  private static final Pattern ALTERNATIVES = Pattern.compile("\\{([^{}]*,[^{}]*)\\}");

  private Globs() {}

  static List<Path> find(Path folder, String glob, RepositoryText text, Plan plan) {
    List<Path> found = new ArrayList<>();
    Deque<String> pending = new ArrayDeque<>(List.of(glob));
    for (int tried = 0; !pending.isEmpty() && tried < MAX_ALTERNATIVES; tried++) {
      String pattern = pending.poll();
      Matcher braces = ALTERNATIVES.matcher(pattern);
      if (braces.find()) {
        for (String choice : braces.group(1).split(",", -1)) {
          pending.add(
              pattern.substring(0, braces.start()) + choice + pattern.substring(braces.end()));
        }
      } else {
        found.addAll(expand(folder, pattern, text, plan));
      }
    }
    return found;
  }

  private static List<Path> expand(Path folder, String pattern, RepositoryText text, Plan plan) {
    // What comes before the first name with a wildcard is a plain path.
    String plain = pattern.replaceFirst("(?s)[^/]*[*?].*", "");
    List<Path> found = text.resolve(folder, plain).filter(text::holds).stream().toList();
    for (String name : pattern.substring(plain.length()).split("/", -1)) {
      if (name.equals("**")) {
        found = below(found, plan);
      } else if (!name.isEmpty()) {
        found =
            found.stream()
                .flatMap(parent -> plan.probes().list(parent).stream())
                .filter(path -> AgentProfile.matches(name, PathText.name(path)))
                .filter(text::holds)
                .toList();
      }
    }
    return found;
  }

  /** These and all under them, less git's files, installed packages and what links lead to. */
  private static List<Path> below(List<Path> starts, Plan plan) {
    Probes probes = plan.probes();
    Set<Path> found = new LinkedHashSet<>();
    Deque<Path> pending = new ArrayDeque<>();
    starts.forEach(start -> probes.realPath(start).ifPresent(pending::add));
    int entered = 0;
    for (Path path = pending.poll(); path != null; path = pending.poll()) {
      List<Path> entries = found.add(path) ? probes.list(path) : List.of();
      if (!entries.isEmpty() && ++entered > MAX_FOLDERS) {
        plan.leftOut().add(starts.get(0), "the instructions past " + MAX_FOLDERS + " folders");
        break;
      }
      entries.stream()
          .filter(entry -> !PathText.name(entry).matches("\\.git|node_modules"))
          .filter(entry -> probes.realPath(entry).equals(Optional.of(entry)))
          .forEach(pending::add);
    }
    return List.copyOf(found);
  }
}
