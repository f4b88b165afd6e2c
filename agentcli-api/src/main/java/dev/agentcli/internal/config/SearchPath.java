package dev.agentcli.internal.config;

import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.regex.Pattern;

/** The PATH that a CLI gets. */
final class SearchPath {
  /** Version managers keep each node, with the CLIs that it installed, under its version. */
  private static final Pattern VERSIONED = Pattern.compile("/v?\\d+\\.\\d+\\.\\d+/");

  private SearchPath() {}

  /**
   * Without relative entries, which would run the workspace's files, and with the program's own
   * folder, where a script's interpreter often sits.
   */
  static String of(String path, Path program, Machine machine) {
    List<String> entries = new ArrayList<>(List.of(path.split(File.pathSeparator)));
    // A NUL starts the name of a private folder.
    entries.removeIf(
        entry -> !entry.startsWith("\0") && !new File(entry.replace("\"", "")).isAbsolute());
    String node = PathText.of(new VersionManagers(machine).nodeFolder(program));
    // Where PATH has a shared folder such as /usr/bin, its order is the user's choice of node.
    if ((!entries.contains(node) || VERSIONED.matcher(node).find())
        && hasNode(node, machine)
        && isScript(program, machine)) {
      entries.add(
          (int) entries.stream().takeWhile(entry -> !hasNode(entry, machine)).count(), node);
    }
    entries.add(PathText.of(program.resolveSibling("")));
    return String.join(File.pathSeparator, new LinkedHashSet<>(entries));
  }

  private static boolean hasNode(String folder, Machine machine) {
    try {
      return machine.entry(PathText.parse(folder).resolve("node")).isPresent();
    } catch (InvalidPathException noFolder) {
      return false;
    }
  }

  private static boolean isScript(Path program, Machine machine) {
    try (InputStream file = machine.open(program, 0)) {
      return Arrays.equals(file.readNBytes(2), new byte[] {'#', '!'});
    } catch (IOException unreadable) {
      return false;
    }
  }
}
