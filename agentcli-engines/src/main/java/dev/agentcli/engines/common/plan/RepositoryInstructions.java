package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The repository's instruction files. The switches that keep a repository's code from running drop
 * these too, so the engines read them here and pass them on.
 */
public final class RepositoryInstructions {
  private RepositoryInstructions() {}

  /**
   * The text of the files with these names, from the repository's root down to the directory. A
   * link that leads out of the folder which holds it is left out, with a warning.
   */
  public static String read(
      Path directory, List<String> names, Probes probes, Consumer<String> warnings) {
    Set<Path> seen = new HashSet<>();
    List<String> parts = new ArrayList<>();
    for (Path folder : Locations.withinRepository(directory, probes)) {
      for (String name : names) {
        Path file = PathText.resolve(folder, name);
        Optional<Path> real = probes.realPath(file).filter(seen::add);
        if (real.isPresent() && !real.get().startsWith(folder)) {
          warnings.accept(
              PathText.of(file)
                  + " was left out, because it is a link that leads out of its directory");
        } else {
          real.flatMap(probes::read)
              .filter(text -> !text.isBlank())
              .ifPresent(text -> parts.add(titled(file, text)));
        }
      }
    }
    return String.join("\n\n", parts);
  }

  /** A file's text under a line that says where it came from. */
  public static String titled(Path file, String text) {
    return "Instructions from " + PathText.of(file) + ":\n\n" + text.strip();
  }

  /** These texts and then the request's own instructions, which so have the last word. */
  public static String combined(Request request, String... texts) {
    return Stream.concat(Stream.of(texts), request.instructions().stream())
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining("\n\n"));
  }
}
