package dev.agentcli.internal.command;

import dev.agentcli.AgentException;
import dev.agentcli.internal.tree.Search;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The paths in the directories that commands must leave alone, as they stand at one moment. */
final class Survey {
  /** Git, and every engine's configuration: a command under one engine must not arm another. */
  private static final List<String> GUARDED =
      List.of(
          ".git",
          ".claude",
          ".mcp.json",
          ".codex",
          ".agents",
          ".agent",
          ".gemini",
          ".opencode",
          "opencode.json",
          "opencode.jsonc",
          ".github/hooks",
          ".github/copilot",
          ".github/agents",
          ".github/extensions",
          ".github/mcp.json",
          ".github/lsp.json");

  private static final Set<Path> NAMES =
      Stream.concat(GUARDED.stream(), Stream.of("HEAD", ".gitmodules"))
          .map(name -> PathText.parse(name).getFileName())
          .collect(Collectors.toUnmodifiableSet());

  final Set<Path> readOnly = new TreeSet<>();
  final Set<Path> hidden = new TreeSet<>();

  /** What could give a later tool a way out, with where it leads. It is reported if new. */
  private final Map<Path, Optional<Path>> notable = new TreeMap<>();

  private final List<Path> directories;
  private final CommandRules rules;
  private final Probes probes;
  private final Repositories repositories;

  Survey(List<Path> directories, boolean writable, CommandRules rules, Probes probes) {
    this.directories = directories;
    this.rules = rules;
    this.probes = probes;
    repositories = new Repositories(probes);
    for (Path path : rules.named()) {
      if (any(rules.unreadable(), path)) {
        hidden.add(path);
      } else if (any(rules.unwritable(), path) && isInside(path)) {
        readOnly.add(path);
      }
    }
    for (Path directory : directories) {
      GUARDED.forEach(name -> readOnly.add(PathText.resolve(directory, name)));
      if (writable || !rules.unreadable().isEmpty()) {
        try {
          new Candidates(rules.unreadable(), rules.unwritable())
              .in(probes.machine(), directory, () -> {})
              .forEach(found -> visit(found.path(), found.kind()));
        } catch (IOException e) {
          throw new AgentException("Cannot search " + PathText.of(directory) + ": " + e, e);
        }
      }
    }
  }

  /** The entries that {@link #visit} may act on, as far as their paths tell. */
  private record Candidates(List<Predicate<Path>> unreadable, List<Predicate<Path>> unwritable)
      implements Search {
    @Override
    public boolean wants(Path path, Machine.Kind kind) {
      return kind == Machine.Kind.LINK
          || kind == Machine.Kind.UNREADABLE
          || NAMES.contains(Objects.requireNonNullElse(path.getFileName(), path))
          || any(unreadable, path)
          || any(unwritable, path);
    }

    @Override
    public boolean enters(Path folder) {
      return !folder.endsWith(".git") && !any(unreadable, folder);
    }
  }

  private void visit(Path path, Machine.Kind kind) {
    if (any(rules.unreadable(), path)) {
      // A link must not hide what it leads to outside, such as the system's programs.
      probes.realPath(path).filter(this::isInside).ifPresent(hidden::add);
      if (kind == Machine.Kind.LINK) {
        visitLink(path);
      }
      return;
    }
    boolean git = path.endsWith(".git");
    if (git
        || isConfiguration(path)
        || any(rules.unwritable(), path)
        || kind == Machine.Kind.UNREADABLE) {
      readOnly.add(path);
      if (!isPlaceholder(path, kind)) {
        notable.put(path, Optional.empty());
      }
    } else if (path.endsWith("HEAD") && repositories.isGitFolder(path.resolveSibling(""))) {
      // Git takes such a folder for a repository under any name, and obeys its config.
      notable.put(path.resolveSibling(""), Optional.empty());
    } else if (path.endsWith(".gitmodules")) {
      readOnly.addAll(repositories.emptySubmodules(path));
    }
    if (kind == Machine.Kind.LINK) {
      visitLink(path);
    } else if (git && kind == Machine.Kind.FILE) {
      repositories.namedBy(path).filter(this::needsGuard).ifPresent(readOnly::add);
    }
  }

  /** A CLI's own sandbox mounts on such empty folders, and may not have removed them yet. */
  private boolean isPlaceholder(Path path, Machine.Kind kind) {
    return kind == Machine.Kind.DIRECTORY
        && directories.contains(path.resolveSibling(""))
        && probes.list(path).isEmpty();
  }

  private void visitLink(Path link) {
    Optional<Path> target = probes.realPath(link);
    if (target.filter(real -> isInside(real) && !isGuarded(real)).isEmpty()) {
      notable.put(link, target);
    } else if (isGuarded(link)) {
      readOnly.add(target.get());
    }
  }

  private boolean needsGuard(Path path) {
    return isInside(path) && !directories.contains(path) && !isGuarded(path);
  }

  /** Packages often ship their authors' configuration, which no agent loads. */
  private static boolean isConfiguration(Path path) {
    String name = PathText.name(path);
    return GUARDED.stream()
            .anyMatch(guarded -> guarded.endsWith(name) && path.endsWith(PathText.parse(guarded)))
        && steps(path).noneMatch(folder -> folder.endsWith("node_modules"));
  }

  private boolean isGuarded(Path path) {
    return steps(path)
        .takeWhile(step -> !directories.contains(step))
        .anyMatch(step -> step.endsWith(".git") || isConfiguration(step));
  }

  private static Stream<Path> steps(Path path) {
    return Stream.iterate(path, step -> step != null, Path::getParent);
  }

  private boolean isInside(Path path) {
    return directories.stream().anyMatch(path::startsWith);
  }

  private static boolean any(List<Predicate<Path>> tests, Path path) {
    return !tests.isEmpty() && tests.stream().anyMatch(test -> test.test(path));
  }

  /** The links that lead out, the repositories and the guarded names that the earlier one lacks. */
  List<Path> newSince(Survey earlier) {
    return notable.keySet().stream()
        .filter(path -> !Objects.equals(notable.get(path), earlier.notable.get(path)))
        .toList();
  }
}
