package dev.agentcli.engines.acp;

import dev.agentcli.Access;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Which paths a level covers, for agents that ask before they touch one. A protocol does no I/O, so
 * the links are listed beforehand, and no path through one is covered.
 */
public final class PathScope {
  /** Git's folder by any name that Windows takes for it, and Windows's alternate streams. */
  private static final String GIT = "\\.git|[^/]*~\\d+|[^/]*:[^/]*";

  private final Request request;
  private final Pattern guarded;
  private final Path configuration;
  private final Set<String> links;

  /**
   * Lists the links, if the request can depend on them.
   *
   * @param guarded a pattern for the agent's own files and folders in a repository
   * @param configuration the user's folder for the agent
   */
  public PathScope(Request request, String guarded, Path configuration, Probes probes) {
    this.request = request;
    this.guarded = Pattern.compile("(?i)/(" + GIT + "|" + guarded + ")[. ]*(/|$)");
    this.configuration = probes.realPath(configuration).orElse(configuration);
    links = links(probes);
  }

  private Set<String> links(Probes probes) {
    List<Path> roots =
        request.access() == Access.WORKSPACE_WRITE
            ? Locations.roots(request)
            : request.access() == Access.FULL ? List.of() : request.extraDirectories();
    return roots.stream()
        .flatMap(root -> probes.links(root).stream())
        .map(PathScope::key)
        .collect(Collectors.toUnmodifiableSet());
  }

  /** Some file systems take no notice of case or of how an accent is encoded. */
  private static String key(Path path) {
    return Normalizer.normalize(PathText.of(path), Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
  }

  /** Whether no link has appeared since. */
  public boolean isCurrent(Probes probes) {
    return links.containsAll(links(probes));
  }

  /** Whether the level lets this call change all the files that it names. */
  public boolean mayWrite(ToolCall call) {
    return request.access() == Access.WORKSPACE_WRITE
        && call.kind() == ToolCall.Kind.EDIT
        && covers(call, this::isWritable);
  }

  /** Whether all that this call names is in the extra directories. */
  public boolean isInExtraDirectories(ToolCall call) {
    return covers(call, path -> request.extraDirectories().stream().anyMatch(path::startsWith));
  }

  private boolean covers(ToolCall call, Predicate<Path> test) {
    return !call.paths().isEmpty()
        && call.paths().stream().allMatch(path -> resolve(path).filter(test).isPresent());
  }

  private boolean isWritable(Path path) {
    return !path.startsWith(configuration)
        && Locations.roots(request).stream()
            .filter(path::startsWith)
            .min(Comparator.comparingInt(Path::getNameCount))
            .map(root -> "/" + PathText.name(root) + "/" + PathText.of(root.relativize(path)))
            .filter(name -> !guarded.matcher(name.replace('\\', '/')).find())
            .isPresent();
  }

  /** The place that a path names, unless the way there is not known for sure. */
  private Optional<Path> resolve(String text) {
    try {
      Path given = PathText.resolve(request.directory(), text);
      Path reached = given.getRoot();
      if (reached == null || text.startsWith("~")) {
        return Optional.empty();
      }
      for (Path name : given) {
        // Links are known only under the directories, so elsewhere ".." could lead anywhere.
        if (PathText.of(name).equals("..")
            && Locations.roots(request).stream().noneMatch(reached::startsWith)) {
          return Optional.empty();
        }
        reached = reached.resolve(name).normalize();
        if (links.contains(key(reached))) {
          return Optional.empty();
        }
      }
      return Optional.of(reached);
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }
}
