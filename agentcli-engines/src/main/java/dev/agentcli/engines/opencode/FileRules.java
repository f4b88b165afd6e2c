package dev.agentcli.engines.opencode;

import static java.util.Objects.requireNonNull;

import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * Where OpenCode may read and write. Its own boundary is the whole git work tree, and it follows
 * links, so the directories and every link in them are spelt out.
 */
final class FileRules {
  private static final List<String> GIT =
      List.of(".git", ".giT", ".gIt", ".gIT", ".Git", ".GiT", ".GIt", ".GIT");

  private final Path directory;
  private final List<Path> roots;

  /** What a path is made relative to before it is matched. */
  private final Path base;

  FileRules(Request request, Major major, Probes probes) {
    directory = request.directory();
    roots = Locations.roots(request);
    base =
        major == Major.V2
            ? directory
            : Locations.gitRoot(directory, probes).orElse(requireNonNull(directory.getRoot()));
  }

  /** How OpenCode may spell these paths. Version 2 keeps those outside the work tree absolute. */
  List<Path> spellings(Collection<Path> paths) {
    List<Path> spellings = new ArrayList<>();
    for (Path path : paths) {
      if (Objects.equals(path.getRoot(), base.getRoot())) {
        spellings.add(base.relativize(path));
      }
      if (!path.startsWith(directory)) {
        spellings.add(path);
      }
    }
    return spellings;
  }

  /** Allows the request's directories, less these links. */
  PathRules inside(Collection<Path> links) {
    PathRules rules = new PathRules();
    if (roots.stream().anyMatch(base::startsWith)) {
      rules.allow("*").deny("..").deny("../*").deny("/*").deny("?:*");
    } else {
      rules.deny("*");
    }
    // "../*" also matches what lies further up, so those above come first, each with its limit.
    for (Path above :
        roots.stream()
            .filter(root -> base.startsWith(root) && !root.equals(base))
            .sorted(Comparator.reverseOrder())
            .toList()) {
      rules.allowUnder(spellings(List.of(above)));
      rules.denyTrees(List.of(base.relativize(above).resolve("..")));
    }
    return rules
        .allowUnder(spellings(roots.stream().filter(root -> !base.startsWith(root)).toList()))
        .denyTrees(spellings(links));
  }

  /** As {@link #inside}, less git's files and OpenCode's configuration. */
  PathRules writable(Collection<Path> links) {
    PathRules rules = inside(links);
    // Every case of .git, for file systems that ignore case.
    GIT.forEach(
        name -> rules.deny(name).deny(name + "/*").deny("*/" + name).deny("*/" + name + "/*"));
    // "." is what version 2 checks before it removes the work tree itself.
    return rules.deny("*.opencode").deny("*.opencode/*").deny("*opencode.json*").deny(".");
  }

  /**
   * Whether the rules allow a path as the model wrote it. Version 1 matches it with each ".."
   * cancelled out, and then opens it as it is, so that a ".." after any link leads elsewhere.
   */
  boolean allows(PathRules rules, String written) {
    Path whole;
    try {
      whole = directory.resolve(written);
    } catch (InvalidPathException e) {
      return false;
    }
    Path path = requireNonNull(whole.getRoot());
    for (Path name : whole) {
      Path before = path;
      // The directories are real paths, so neither they nor those above them are links.
      if (name.endsWith("..") && roots.stream().noneMatch(root -> root.startsWith(before))) {
        return false;
      }
      path = path.resolve(name).normalize();
    }
    return roots.contains(path) || rules.allows(spellings(List.of(path)).get(0));
  }
}
