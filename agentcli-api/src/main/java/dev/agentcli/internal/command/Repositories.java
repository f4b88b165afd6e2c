package dev.agentcli.internal.command;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What git needs beyond a directory, and what it would run from inside one. */
record Repositories(Probes probes) {
  private static final Pattern SUBMODULE =
      Pattern.compile("^\\s*path\\s*=\\s*\"?(.+?)\"?\\s*$", Pattern.MULTILINE);

  /**
   * The repository that holds the directory, and the folders in which git keeps it.
   *
   * @param alone whether nothing of an enclosing work tree may be read
   */
  List<Path> readable(Path directory, Path home, boolean alone) {
    return Stream.iterate(directory, Objects::nonNull, Path::getParent)
        .takeWhile(folder -> folder.equals(directory) || !(alone || home.startsWith(folder)))
        .filter(this::isWorkTree)
        .findFirst()
        .map(root -> Stream.concat(Stream.of(root), gitFolder(root).stream()).toList())
        .orElse(List.of());
  }

  /** An empty .git, which sandboxes leave in /tmp, must not open the folder that holds it. */
  private boolean isWorkTree(Path folder) {
    return probes.realPath(folder.resolve(".git/HEAD")).isPresent()
        || gitFolder(folder).isPresent();
  }

  /** A file .git may be a stranger's, so its target counts only if it knows of this work tree. */
  private Optional<Path> gitFolder(Path root) {
    Path file = root.resolve(".git");
    Optional<Path> named = namedBy(file);
    return named
        .filter(own -> target(own.resolve("gitdir"), "").filter(file::equals).isPresent())
        .filter(own -> !own.startsWith(root) && own.resolveSibling("").endsWith("worktrees"))
        .map(own -> own.resolveSibling("").resolveSibling(""))
        .or(() -> named.filter(own -> isModuleOfParent(own, root)));
  }

  /** The folder in which a file .git says that the repository is kept. */
  Optional<Path> namedBy(Path file) {
    return target(file, "gitdir:");
  }

  /** Whether a folder that has a HEAD has the rest of what git looks for. */
  boolean isGitFolder(Path folder) {
    return Stream.of("objects", "commondir")
        .anyMatch(name -> probes.realPath(PathText.resolve(folder, name)).isPresent());
  }

  private static boolean isModuleOfParent(Path gitFolder, Path root) {
    return Stream.iterate(root.getParent(), Objects::nonNull, Path::getParent)
        .anyMatch(parent -> gitFolder.startsWith(parent.resolve(".git/modules")));
  }

  private Optional<Path> target(Path file, String prefix) {
    return probes
        .readEnd(file, 4096)
        .filter(text -> text.startsWith(prefix))
        .flatMap(text -> resolve(file.resolveSibling(""), text.substring(prefix.length()).strip()));
  }

  /** Submodules that are not checked out. Git would obey a .git that a command put there. */
  List<Path> emptySubmodules(Path gitmodules) {
    Path root = gitmodules.resolveSibling("");
    return SUBMODULE
        .matcher(probes.readEnd(gitmodules, 1 << 20).orElse(""))
        .results()
        .flatMap(match -> resolve(root, match.group(1)).stream())
        .filter(folder -> folder.startsWith(root) && !folder.equals(root))
        .filter(folder -> probes.list(folder).isEmpty())
        .toList();
  }

  private Optional<Path> resolve(Path folder, String text) {
    try {
      return probes.realPath(PathText.resolve(folder, text));
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
