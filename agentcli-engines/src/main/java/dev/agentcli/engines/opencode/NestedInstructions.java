package dev.agentcli.engines.opencode;

import static java.util.Objects.requireNonNull;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The instruction files below the directory. Both versions add one to the prompt when the model
 * reads any file under it, follow it if it is a link, and have no switch for this.
 */
final class NestedInstructions {
  private NestedInstructions() {}

  private static boolean isNested(Path file, Request request, Major major) {
    return String.valueOf(file.getFileName())
            .matches(major == Major.V1 ? "(?i)(AGENTS|CLAUDE|CONTEXT)\\.md" : "(?i)AGENTS\\.md")
        && !request.directory().equals(file.getParent());
  }

  /** The folders in which one of these links, which lead out, would be loaded. */
  static List<Path> foldersOf(List<Path> outward, Request request, Major major) {
    return outward.stream()
        .filter(link -> isNested(link, request, major))
        .map(link -> requireNonNull(link.getParent()))
        .toList();
  }

  /**
   * The folders that an untrusted turn must not read: each {@code node_modules} with instructions.
   *
   * @throws RequestRefusedException if there are any elsewhere. Leaving their folders unread would
   *     let a stranger hide code from a review.
   */
  static List<Path> foldersToLeaveOut(
      Request request, Major major, Set<Path> links, Probes probes) {
    Set<Path> folders = new TreeSet<>();
    for (Path root : Locations.roots(request)) {
      Deque<Path> pending = new ArrayDeque<>(probes.list(root));
      for (Path path = pending.poll(); path != null; path = pending.poll()) {
        if (isNested(path, request, major)) {
          folders.add(packagesAround(path, root));
        } else if (!links.contains(path)) {
          probes.list(path).forEach(pending::push);
        }
      }
    }
    return List.copyOf(folders);
  }

  private static Path packagesAround(Path file, Path root) {
    return Locations.upwards(file).stream()
        .filter(folder -> folder.endsWith("node_modules") && !root.startsWith(folder))
        .reduce((inner, outer) -> outer)
        .orElseThrow(
            () ->
                new RequestRefusedException(
                    "OpenCode would give the model the instructions in "
                        + file
                        + ", although the directory is untrusted. Remove or rename the file, or use another engine"));
  }
}
