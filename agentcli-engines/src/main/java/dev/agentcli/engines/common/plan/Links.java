package dev.agentcli.engines.common.plan;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The links that a CLI which checks paths only as text must be told not to write through. */
public final class Links {
  /** The rules travel in one variable or flag, whose size the system limits. */
  private static final int MAX_TOTAL_LENGTH = 10_000;

  private Links() {}

  /**
   * Every link under these directories. Those that stay inside count too, since they give a second
   * name to a path that is denied. Package managers make thousands, so a {@code node_modules} with
   * links stands for them all.
   *
   * @throws RequestRefusedException if there are too many to name
   */
  public static Set<Path> toDeny(List<Path> roots, Probes probes) {
    Set<Path> denied = new TreeSet<>();
    int length = 0;
    for (Path root : roots) {
      for (Path link : probes.links(root)) {
        Path path =
            Locations.upwards(link).stream()
                .filter(folder -> folder.endsWith("node_modules") && !root.startsWith(folder))
                .reduce((inner, outer) -> outer)
                .orElse(link);
        length += denied.add(path) ? PathText.of(root.relativize(path)).length() + 16 : 0;
      }
    }
    if (length > MAX_TOTAL_LENGTH) {
      throw new RequestRefusedException(
          "There are %d links under %s, too many to keep this engine from writing through. Use a narrower directory or another engine"
              .formatted(denied.size(), PathText.of(roots.get(0))));
    }
    return denied;
  }
}
