package dev.agentcli.process.windows;

import dev.agentcli.Json;
import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Finds the package's own shim behind one of Volta's. Volta is not started, because it hands the
 * arguments to cmd.exe.
 */
final class VoltaShim {
  private VoltaShim() {}

  /** The installed tool, with the node that Volta pinned for it first on PATH. */
  static Invocation target(Invocation shim) throws IOException {
    String file = shim.program().getFileName().toString();
    Path tools = shim.program().resolveSibling("../tools").normalize();
    Path record = tools.resolve("user/bins/" + file.replaceFirst("\\.\\w+$", ".json"));
    Optional<Path> target;
    Path node;
    try {
      Json tool = Json.parse(Files.readString(record));
      Path installed = tools.resolve("image/packages").resolve(tool.string("package"));
      node = tools.resolve("image/node").resolve(tool.get("platform").string("node"));
      // npm writes its shim at the package's root, and Yarn and pnpm in bin.
      target =
          Stream.of(installed.resolve(file), installed.resolve("bin").resolve(file))
              .filter(Files::isRegularFile)
              .findFirst();
    } catch (IOException | InvalidPathException e) {
      throw shim.failure("Volta's record of it, " + record + ", cannot be read. Install it again");
    }
    Map<String, String> environment = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    environment.putAll(shim.environment());
    environment.merge("PATH", node.toString(), (rest, first) -> first + ";" + rest);
    environment.merge(
        "NODE_PATH", tools.resolve("shared").toString(), (rest, first) -> first + ";" + rest);
    return new Invocation(
        target.orElseThrow(() -> shim.failure("Volta has no package for it. Install it again")),
        shim.arguments(),
        shim.directory(),
        environment);
  }
}
