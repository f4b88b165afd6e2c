package dev.agentcli.internal.config;

import dev.agentcli.Json;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Looks behind the shims of Volta, mise, asdf and nodenv. A shim chooses by the directory that it
 * runs in, so a repository could swap the CLI or its node, and an update of the CLI would go
 * unseen.
 */
public record VersionManagers(Machine machine) {
  private static final int LARGEST_RECORD = 64 * 1024;

  /** The installed CLI, or the file itself if it is no shim or could stand for several. */
  public Path target(Path found) {
    Path folder = found.resolveSibling("");
    Path root = folder.resolveSibling("");
    String name = PathText.name(found);
    Stream<Path> installs = Stream.empty();
    if (machine.entry(found).filter(file -> file.realPath().endsWith("volta-shim")).isPresent()) {
      String installed = voltaRecord(root, name).string("package");
      installs = Stream.of(PathText.resolve(root.resolve("tools/image/packages"), installed));
    } else if (folder.endsWith("shims")) {
      installs =
          Stream.concat(list(root.resolve("installs")), Stream.of(root.resolve("versions")))
              .flatMap(this::list);
    }
    List<Path> targets =
        installs
            .flatMap(install -> machine.entry(install.resolve("bin")).stream())
            .map(bin -> PathText.resolve(bin.realPath(), name))
            .filter(file -> machine.entry(file).isPresent())
            .distinct()
            .toList();
    return targets.size() == 1 ? targets.get(0) : found;
  }

  /** Where the node that installed a CLI would be: beside it, except that Volta keeps a record. */
  Path nodeFolder(Path program) {
    for (Path folder = program.getParent(); folder != null; folder = folder.getParent()) {
      if (folder.endsWith("tools/image/packages")) {
        Path root = folder.resolve("../../..").normalize();
        String version = voltaRecord(root, PathText.name(program)).get("platform").string("node");
        return PathText.resolve(folder.resolveSibling("node"), version).resolve("bin");
      }
    }
    return program.resolveSibling("");
  }

  private Json voltaRecord(Path root, String name) {
    Path file = PathText.resolve(root, "tools/user/bins/" + name + ".json");
    try (InputStream in = machine.open(file, 0)) {
      byte[] bytes = in.readNBytes(LARGEST_RECORD);
      return Json.parse(bytes, 0, bytes.length);
    } catch (IOException absent) {
      return Json.object();
    }
  }

  private Stream<Path> list(Path directory) {
    try {
      return machine.list(directory).stream();
    } catch (IOException absent) {
      return Stream.empty();
    }
  }
}
