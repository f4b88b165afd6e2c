package dev.agentcli.internal.config;

import dev.agentcli.spi.PathText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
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
  static String of(String path, Path program) {
    List<String> entries = new ArrayList<>(List.of(path.split(File.pathSeparator)));
    entries.removeIf(entry -> !new File(entry.replace("\"", "")).isAbsolute());
    String own = PathText.of(program.resolveSibling(""));
    int place = entries.size();
    // Where PATH has a shared folder such as /usr/bin, its order is the user's choice of node.
    if ((!entries.contains(own) || VERSIONED.matcher(own).find())
        && hasNode(own)
        && isScript(program)) {
      place = (int) entries.stream().takeWhile(entry -> !hasNode(entry)).count();
    }
    entries.add(place, own);
    return String.join(File.pathSeparator, new LinkedHashSet<>(entries));
  }

  private static boolean hasNode(String folder) {
    try {
      return Files.isExecutable(PathText.parse(folder).resolve("node"));
    } catch (InvalidPathException noFolder) {
      return false;
    }
  }

  private static boolean isScript(Path program) {
    try (InputStream file = Files.newInputStream(program)) {
      return Arrays.equals(file.readNBytes(2), new byte[] {'#', '!'});
    } catch (IOException unreadable) {
      return false;
    }
  }
}
