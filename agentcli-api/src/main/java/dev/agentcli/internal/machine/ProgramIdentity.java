package dev.agentcli.internal.machine;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A text that changes whenever a local CLI is updated. Only a file that is the CLI itself has one:
 * a file of its npm package, or its binary. A script or a shim stays the same while what it runs
 * changes.
 */
final class ProgramIdentity {
  /** Every CLI's binary is several times as large, and no script is. */
  private static final long SMALLEST_BINARY = 20 << 20;

  private ProgramIdentity() {}

  /** The names are those that the CLI goes by. */
  static Optional<String> of(Path program, List<String> names) {
    try {
      Path real = program.toRealPath();
      // A version manager's shim is a link to its own binary, or a copy of that.
      if (names.stream().noneMatch(PathText.of(real)::contains)
          || program.resolveSibling("").endsWith("shims")) {
        return Optional.empty();
      }
      Optional<Path> manifest = packageOf(real).map(folder -> folder.resolve("package.json"));
      if (manifest.isPresent()) {
        return Optional.of(stamp(real) + stamp(manifest.get()));
      }
      return Files.size(real) < SMALLEST_BINARY ? Optional.empty() : Optional.of(stamp(real));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Optional<Path> packageOf(Path file) {
    for (Path folder = file.getParent(); folder != null; folder = folder.getParent()) {
      Path above = folder.resolveSibling("");
      boolean scoped = PathText.name(above).startsWith("@");
      if ((scoped ? above.resolveSibling("") : above).endsWith("node_modules")) {
        return Optional.of(folder);
      }
    }
    return Optional.empty();
  }

  /** An installer may keep a file's size and time, but not the time of its last change. */
  private static String stamp(Path file) throws IOException {
    return PathText.of(file)
        + new TreeMap<>(Files.readAttributes(file, "unix:size,lastModifiedTime,ctime,ino"));
  }
}
