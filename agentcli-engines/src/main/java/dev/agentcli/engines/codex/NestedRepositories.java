package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Codex's sandbox guards only the {@code .git} at the top of each directory that may be written.
 */
final class NestedRepositories {
  /** Codex gives its sandbox the rules in one argument, whose size the system limits. */
  private static final int MAX_TOTAL_LENGTH = 20_000;

  private static final Pattern WILDCARD = Pattern.compile("[*?\\[\\]]");

  private NestedRepositories() {}

  /**
   * The other entries named {@code .git} that this request could change.
   *
   * @throws RequestRefusedException if a profile cannot name them
   */
  static List<Path> toGuard(Request request, Probes probes) {
    if (request.access() != Access.WORKSPACE_WRITE) {
      return List.of();
    }
    List<Path> roots = Locations.roots(request);
    List<Path> nested =
        roots.stream()
            .flatMap(root -> probes.find(root, ".git").stream())
            .filter(git -> !roots.contains(git.getParent()))
            // With a rule on a link, Codex runs no command at all, so its target gets the rule.
            .flatMap(git -> probes.realPath(git).stream())
            .filter(git -> !roots.contains(git) && roots.stream().anyMatch(git::startsWith))
            .distinct()
            .toList();
    int length = 0;
    for (Path git : nested) {
      length += PathText.exact(git).length() + 12;
      if (length > MAX_TOTAL_LENGTH) {
        throw refusal(git, "there are too many repositories to name (" + nested.size() + ")");
      } else if (WILDCARD.matcher(PathText.exact(git)).find()) {
        throw refusal(git, "it takes a path with *, ?, [ or ] for a pattern");
      }
    }
    return nested;
  }

  private static RequestRefusedException refusal(Path git, String why) {
    return new RequestRefusedException(
        "Codex cannot be kept from writing %s, since %s. Use a narrower directory or another engine"
            .formatted(PathText.of(git), why));
  }
}
