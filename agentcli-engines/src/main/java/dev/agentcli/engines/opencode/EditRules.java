package dev.agentcli.engines.opencode;

import static java.util.Objects.requireNonNull;

import dev.agentcli.engines.common.Links;
import dev.agentcli.engines.common.Locations;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Where OpenCode may write. Its own boundary is the whole git work tree, and it follows links, so
 * the directories and every link in them are spelt out.
 */
final class EditRules {
  private static final List<String> GIT =
      List.of(".git", ".giT", ".gIt", ".gIT", ".Git", ".GiT", ".GIt", ".GIT");

  private EditRules() {}

  static PathRules of(Request request, Major major, Probes probes) {
    Path directory = request.directory();
    // What a path is made relative to before it is matched. Version 2 keeps those outside absolute.
    Path base =
        major == Major.V2
            ? directory
            : Locations.gitRoot(directory, probes).orElse(requireNonNull(directory.getRoot()));
    Function<Path, List<Path>> spellings =
        path -> {
          List<Path> relative =
              Objects.equals(path.getRoot(), base.getRoot())
                  ? List.of(base.relativize(path))
                  : List.of();
          return path.startsWith(directory)
              ? relative
              : Stream.concat(relative.stream(), Stream.of(path)).toList();
        };

    List<Path> roots = Locations.roots(request);
    PathRules rules = new PathRules();
    if (roots.stream().anyMatch(base::startsWith)) {
      rules.allow("*").deny("../*").deny("/*").deny("?:*");
    } else {
      rules.deny("*");
    }
    // "../*" also matches what lies further up, so those above come first, each with its limit.
    for (Path above :
        roots.stream()
            .filter(root -> base.startsWith(root) && !root.equals(base))
            .sorted(Comparator.reverseOrder())
            .toList()) {
      spellings.apply(above).forEach(rules::allowUnder);
      rules.denyTree(base.relativize(above).resolve(".."));
    }
    roots.stream()
        .filter(root -> !base.startsWith(root))
        .flatMap(root -> spellings.apply(root).stream())
        .forEach(rules::allowUnder);

    Links.toDeny(roots, probes).stream()
        .flatMap(link -> spellings.apply(link).stream())
        .forEach(rules::denyTree);
    // Every case of .git, for file systems that ignore case.
    GIT.forEach(
        name -> rules.deny(name).deny(name + "/*").deny("*/" + name).deny("*/" + name + "/*"));
    // "." is what version 2 checks before it removes the work tree itself.
    return rules.deny("*.opencode").deny("*.opencode/*").deny("*opencode.json*").deny(".");
  }
}
