package dev.agentcli.engines.acp;

import dev.agentcli.Access;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Which paths a level covers, for agents that ask before they touch one. No path through a link is
 * covered.
 */
public final class PathScope {
  /** Git's folder by any name that Windows takes for it, and Windows's alternate streams. */
  private static final String GIT = "\\.git|[^/]*~\\d+|[^/]*:[^/]*";

  private final Request request;
  private final Pattern guarded;
  private final List<Path> configuration;

  /** Where each path of the call that is being decided on leads. */
  private Map<String, Path> examined = Map.of();

  /**
   * Describes the level.
   *
   * @param guarded a pattern for the agent's own files and folders in a repository
   * @param configuration the user's folder for the agent, and other places that stay unchanged
   *     under any name
   */
  public PathScope(Request request, String guarded, List<Path> configuration, Probes probes) {
    this.request = request;
    this.guarded = Pattern.compile("(?i)/(" + GIT + "|" + guarded + ")[. ]*(/|$)");
    this.configuration =
        configuration.stream().map(place -> probes.realPath(place).orElse(place)).toList();
  }

  /** Looks at the call's paths as they are now. Only within {@code then} can they be covered. */
  public void examine(ToolCall call, Out out, Consumer<Out> then) {
    if (call.paths().isEmpty() || request.access() == Access.FULL) {
      then.accept(out);
      return;
    }
    out.probe(
        probes -> {
          Map<String, Path> places = new HashMap<>();
          for (String text : call.paths()) {
            resolve(text, probes.machine()).ifPresent(place -> places.put(text, place));
          }
          return places;
        },
        (places, later) -> {
          examined = places;
          then.accept(later);
          examined = Map.of();
        });
  }

  /** Some file systems take no notice of case or of how an accent is encoded. */
  private static String key(Path path) {
    return Normalizer.normalize(PathText.of(path), Normalizer.Form.NFC).toLowerCase(Locale.ROOT);
  }

  /** Whether the level lets this call change all the files that it names. */
  public boolean mayWrite(ToolCall call) {
    return request.access() == Access.WORKSPACE_WRITE
        && call.kind() == ToolCall.Kind.EDIT
        && covers(call, this::isWritable);
  }

  /** Whether all that this call names is in the directories. */
  public boolean isInDirectories(ToolCall call) {
    return covers(call, path -> Locations.roots(request).stream().anyMatch(path::startsWith));
  }

  /** Likewise for the extra directories alone. */
  public boolean isInExtraDirectories(ToolCall call) {
    return covers(call, path -> request.extraDirectories().stream().anyMatch(path::startsWith));
  }

  /** Whether any path that could be covered passes this test. */
  public boolean touches(ToolCall call, Predicate<Path> test) {
    return call.paths().stream()
        .map(examined::get)
        .anyMatch(path -> path != null && test.test(path));
  }

  private boolean covers(ToolCall call, Predicate<Path> test) {
    return !call.paths().isEmpty()
        && call.paths().stream()
            .allMatch(path -> Optional.ofNullable(examined.get(path)).filter(test).isPresent());
  }

  private boolean isWritable(Path path) {
    return configuration.stream().noneMatch(path::startsWith)
        && Locations.roots(request).stream()
            .filter(path::startsWith)
            .min(Comparator.comparingInt(Path::getNameCount))
            .map(root -> "/" + PathText.name(root) + "/" + PathText.of(root.relativize(path)))
            .filter(name -> !guarded.matcher(name.replace('\\', '/')).find())
            .isPresent();
  }

  /** The place that a path names, unless the way there is not known for sure. */
  private Optional<Path> resolve(String text, Machine machine) {
    try {
      Path given = PathText.resolve(request.directory(), text);
      Path reached = given.getRoot();
      if (reached == null || text.startsWith("~")) {
        return Optional.empty();
      }
      for (Path name : given) {
        reached = reached.resolve(name).normalize();
        if (isLink(reached, machine)) {
          return Optional.empty();
        }
      }
      return Optional.of(reached);
    } catch (InvalidPathException | IOException e) {
      return Optional.empty();
    }
  }

  /** No folder above the path is a link. */
  private static boolean isLink(Path path, Machine machine) throws IOException {
    Optional<Machine.Entry> entry = machine.entry(path);
    Path parent = path.getParent();
    if (entry.isPresent()) {
      Path real = entry.get().realPath();
      // Where case counts, a link may lead to a name that differs only in that.
      return !real.equals(path)
          && (!key(real).equals(key(path))
              || (parent != null && machine.list(parent).contains(path)));
    }
    // One that leads nowhere shows only in its folder.
    return parent != null
        && machine.entry(parent).isPresent()
        && machine.list(parent).stream().map(PathScope::key).anyMatch(key(path)::equals);
  }
}
