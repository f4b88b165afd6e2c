package dev.agentcli.engines.common.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The places that a CLI reads its configuration from. */
public final class Locations {
  private Locations() {}

  /** The home directory as the CLI will see it. */
  public static Path home(Probes probes) {
    return variable(
            probes,
            probes.machine().system() == Machine.OperatingSystem.WINDOWS ? "USERPROFILE" : "HOME")
        .orElseGet(probes.machine()::home);
  }

  /** The path in a variable of the CLI's environment. */
  public static Optional<Path> variable(Probes probes, String name) {
    return Optional.ofNullable(probes.environment().get(name))
        .filter(value -> !value.isEmpty())
        .map(PathText::parse);
  }

  /** The directory and all above it, innermost first. */
  public static List<Path> upwards(Path directory) {
    return Stream.iterate(directory, Objects::nonNull, Path::getParent).toList();
  }

  /** The root of the git work tree that holds this directory. */
  public static Optional<Path> gitRoot(Path directory, Probes probes) {
    return upwards(directory).stream().filter(folder -> isGitRoot(folder, probes)).findFirst();
  }

  private static boolean isGitRoot(Path folder, Probes probes) {
    Path git = folder.resolve(".git");
    return Stream.of("HEAD", "objects", "refs")
            .allMatch(part -> probes.realPath(PathText.resolve(git, part)).isPresent())
        || probes.readEnd(git, 4096).filter(text -> text.startsWith("gitdir:")).isPresent();
  }

  /** The directory and those above it in its repository, outermost first. */
  public static List<Path> withinRepository(Path directory, Probes probes) {
    Path root = gitRoot(directory, probes).orElse(directory);
    return upwards(directory).stream().filter(folder -> folder.startsWith(root)).sorted().toList();
  }

  /** The request's directory and its extra ones. */
  public static List<Path> roots(Request request) {
    return Stream.concat(Stream.of(request.directory()), request.extraDirectories().stream())
        .toList();
  }

  /**
   * A JSON configuration file, which may have comments. One that is missing or has no value is an
   * empty object.
   *
   * @throws RequestRefusedException if it is no JSON object, since its deny rules would be lost
   */
  public static Json configuration(Path file, Probes probes) {
    return configuration(PathText.of(file), probes.readBytes(file).orElse(new byte[0]));
  }

  /** As {@link #configuration(Path, Probes)}, from text with the name of its source. */
  public static Json configuration(String source, String text) {
    return configuration(source, text.getBytes(UTF_8));
  }

  private static Json configuration(String source, byte[] bytes) {
    try {
      Json json = Json.parseFile(bytes);
      if (json.isObject() || json.equals(Json.MISSING)) {
        return json.isObject() ? json : Json.object();
      }
      throw invalid(source, "it holds another kind of value");
    } catch (IllegalArgumentException e) {
      throw invalid(source, String.valueOf(e.getMessage()));
    }
  }

  private static RequestRefusedException invalid(String source, String cause) {
    return new RequestRefusedException(
        source
            + " is not a valid JSON object, so its rules cannot be known: "
            + cause
            + ". Correct it");
  }
}
