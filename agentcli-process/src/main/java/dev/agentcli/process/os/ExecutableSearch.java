package dev.agentcli.process.os;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.ProcessLauncher.Lookup;
import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Looks for programs on one environment's PATH and in install places. */
public final class ExecutableSearch {
  private static final List<String> STARTABLE = List.of(".com", ".exe", ".bat", ".cmd");
  private static final Pattern NUMBER = Pattern.compile("\\d+");

  private final Map<String, String> environment;
  private final boolean windows;
  private final Disk disk;

  public ExecutableSearch(Map<String, String> environment, boolean windows) {
    this(environment, windows, LocalDisk.INSTANCE);
  }

  public ExecutableSearch(Map<String, String> environment, boolean windows, Disk disk) {
    this.disk = disk;
    this.environment = windows ? new TreeMap<>(String.CASE_INSENSITIVE_ORDER) : new TreeMap<>();
    this.environment.putAll(environment);
    this.windows = windows;
  }

  public Lookup find(List<String> names, List<String> installPlaces) {
    List<Path> directories =
        Stream.concat(pathEntries(), installPlaces.stream().flatMap(this::expand))
            .distinct()
            .toList();
    List<String> files =
        names.stream().flatMap(name -> extensions().map(end -> name + end)).toList();
    for (int i = 0; i < directories.size(); i++) {
      Optional<Path> found =
          files.stream()
              .map(PathText::parse)
              .map(directories.get(i)::resolve)
              .filter(this::isProgram)
              .findFirst();
      if (found.isPresent()) {
        return new Lookup(found, directories.subList(0, i + 1));
      }
    }
    return new Lookup(Optional.empty(), directories);
  }

  private boolean isProgram(Path file) {
    return disk.isFile(file) && (windows || disk.isExecutable(file));
  }

  /** PATHEXT also lists scripts such as .js, which only an interpreter could start. */
  private Stream<String> extensions() {
    if (!windows) {
      return Stream.of("");
    }
    String listed = variable("PATHEXT").toLowerCase(Locale.ROOT);
    return listed.isBlank()
        ? STARTABLE.stream()
        : Arrays.stream(listed.split(";")).map(String::strip).filter(STARTABLE::contains);
  }

  private Stream<Path> pathEntries() {
    return Arrays.stream(variable("PATH").split(windows ? ";" : ":"))
        .map(entry -> windows ? entry.replace("\"", "") : entry)
        .flatMap(ExecutableSearch::absolute);
  }

  private Stream<Path> expand(String place) {
    if (place.isEmpty()) {
      return Stream.empty();
    }
    String[] segments = place.split("/", -1);
    Stream<Path> paths = absolute(start(segments[0]));
    for (String segment : Arrays.asList(segments).subList(1, segments.length)) {
      paths =
          segment.equals("*")
              ? paths.flatMap(this::subdirectories)
              : paths.map(path -> PathText.resolve(path, segment));
    }
    return paths;
  }

  private String start(String segment) {
    if (segment.equals("~")) {
      return variable(windows ? "USERPROFILE" : "HOME");
    }
    return segment.startsWith("$") ? variable(segment.substring(1)) : segment + File.separator;
  }

  private String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  public static Stream<Path> absolute(String text) {
    try {
      return Stream.of(PathText.parse(text)).filter(Path::isAbsolute);
    } catch (InvalidPathException notAPath) {
      return Stream.empty();
    }
  }

  /** Version managers name their folders by version, so the highest comes first. */
  private Stream<Path> subdirectories(Path parent) {
    try {
      return disk.machine().list(parent).stream()
          .filter(disk::isDirectory)
          .sorted(
              Comparator.comparing(ExecutableSearch::numbers, Arrays::compare)
                  .reversed()
                  .thenComparing(Comparator.naturalOrder()));
    } catch (IOException absent) {
      return Stream.empty();
    }
  }

  private static BigInteger[] numbers(Path folder) {
    return NUMBER
        .matcher(folder.getFileName().toString())
        .results()
        .map(number -> new BigInteger(number.group()))
        .toArray(BigInteger[]::new);
  }
}
