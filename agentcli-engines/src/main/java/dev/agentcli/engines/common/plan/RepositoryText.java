package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the text that a repository gives its agent. No link or import leads outside the root, and
 * what is not read for that or for a limit is noted as left out.
 */
public final class RepositoryText {
  private static final int MAX_FILE_MIB = 1;
  private static final int MAX_TOTAL_MIB = 16;
  private static final int MAX_IMPORT_DEPTH = 5;
  private static final int MAX_ENTRIES = 5000;

  /** A code span, in which nothing is imported, or else an import. */
  private static final Pattern IMPORT = Pattern.compile("`[^`]*+`|(?<!\\S)@((?:\\\\ |[^\\s#])++)");

  /** A file, by the name under which it was found, and its text. */
  public record Part(Path file, String text) {}

  private final Path root;
  private final Probes probes;
  private final LeftOut leftOut;
  private final Set<Path> given = new HashSet<>();
  private final Set<Path> outside = new LinkedHashSet<>();
  private final Set<Path> tooLarge = new LinkedHashSet<>();
  private long bytes;

  /** The root is a real path. */
  public RepositoryText(Path root, Probes probes, LeftOut leftOut) {
    this.root = root;
    this.probes = probes;
    this.leftOut = leftOut;
  }

  /** For the repository that holds this directory, or for the directory if there is none. */
  public static RepositoryText around(Path directory, Probes probes, LeftOut leftOut) {
    return new RepositoryText(
        Locations.gitRoot(directory, probes).orElse(directory), probes, leftOut);
  }

  /** Whether something is at this path, and inside the root. */
  public boolean holds(Path path) {
    return entry(path).isPresent();
  }

  /** The paths met so far that lead outside, for a CLI that must be told to skip them. */
  public List<Path> outside() {
    return List.copyOf(outside);
  }

  /** The files and folders met so far that pass a limit, and so were not checked to their end. */
  public List<Path> tooLarge() {
    return List.copyOf(tooLarge);
  }

  private Optional<Machine.Entry> entry(Path path) {
    Optional<Machine.Entry> entry = probes.machine().entry(path);
    if (entry.isPresent() && !entry.get().realPath().startsWith(root)) {
      outside.add(path.normalize());
      leftOut.add(path.normalize(), "it leads out of the repository");
      return Optional.empty();
    }
    return entry;
  }

  /** A file's text, or empty if it is missing or left out. */
  public Optional<String> read(Path file) {
    return entry(file)
        .filter(entry -> entry.kind() == Machine.Kind.FILE && fits(file, entry.size()))
        .flatMap(entry -> probes.read(entry.realPath()));
  }

  private boolean fits(Path file, long size) {
    if (size > MAX_FILE_MIB << 20) {
      tooLarge.add(file);
      leftOut.add(file, "it is over " + MAX_FILE_MIB + " MiB");
      return false;
    } else if (bytes + size > MAX_TOTAL_MIB << 20) {
      tooLarge.add(file);
      leftOut.add(file, "the files come to over " + MAX_TOTAL_MIB + " MiB");
      return false;
    }
    bytes += size;
    return true;
  }

  /**
   * A Markdown file, and after it those that it imports by {@code @path}. This object gives each
   * file once, so a cycle ends.
   */
  public List<Part> withImports(Path file) {
    List<Part> parts = new ArrayList<>();
    include(file, 0, parts);
    return parts;
  }

  private void include(Path file, int depth, List<Part> parts) {
    // Prose has "@/" and "@/lib" for a module alias, and no CLI imports a folder.
    if (probes
        .machine()
        .entry(file)
        .filter(found -> found.kind() == Machine.Kind.DIRECTORY)
        .isPresent()) {
      return;
    }
    Optional<Path> real = entry(file).map(Machine.Entry::realPath);
    if (real.isEmpty() || given.contains(real.get())) {
      return;
    } else if (depth > MAX_IMPORT_DEPTH) {
      leftOut.add(file, "it is over " + MAX_IMPORT_DEPTH + " imports deep");
      return;
    }
    given.add(real.get());
    Optional<String> text = read(file).filter(found -> !found.isBlank());
    if (text.isPresent()) {
      parts.add(new Part(file, text.get()));
      for (String name : imports(text.get())) {
        resolve(Objects.requireNonNull(real.get().getParent()), name)
            .ifPresent(imported -> include(imported, depth + 1, parts));
      }
    }
  }

  private static Set<String> imports(String markdown) {
    Set<String> names = new LinkedHashSet<>();
    String fence = "";
    for (String line : markdown.lines().map(String::strip).toList()) {
      if (!fence.isEmpty()) {
        fence = line.startsWith(fence) ? "" : fence;
      } else if (line.startsWith("```") || line.startsWith("~~~")) {
        fence = line.substring(0, 3);
      } else {
        for (Matcher found = IMPORT.matcher(line); found.find(); ) {
          Optional.ofNullable(found.group(1))
              .ifPresent(name -> names.add(name.replace("\\ ", " ")));
        }
      }
    }
    return names;
  }

  /** The path that this text names from a folder, with "~/" for the home; empty if it is none. */
  public Optional<Path> resolve(Path folder, String name) {
    try {
      return Optional.of(
          (name.startsWith("~/")
                  ? PathText.resolve(Locations.home(probes), name.substring(2))
                  : PathText.resolve(folder, name))
              .normalize());
    } catch (InvalidPathException e) {
      return Optional.empty();
    }
  }

  /** The files at any depth of a folder, such as one of rules, whose names end so. */
  public List<Path> files(Path folder, String suffix) {
    List<Path> found = new ArrayList<>();
    Set<Path> entered = new HashSet<>();
    List<Path> met = new ArrayList<>(List.of(folder));
    for (int next = 0; next < met.size(); next++) {
      Path path = met.get(next);
      if (next == MAX_ENTRIES) {
        tooLarge.add(folder);
        leftOut.add(folder, "all after its first " + MAX_ENTRIES + " entries");
        break;
      }
      Machine.Entry entry = entry(path).orElse(null);
      if (entry != null && entry.kind() == Machine.Kind.DIRECTORY) {
        if (entered.add(entry.realPath())) {
          met.addAll(probes.list(path));
        }
      } else if (entry != null && PathText.name(path).endsWith(suffix)) {
        found.add(path);
      }
    }
    return found.stream().sorted().toList();
  }
}
