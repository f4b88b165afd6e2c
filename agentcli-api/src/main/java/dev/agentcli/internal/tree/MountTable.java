package dev.agentcli.internal.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The mounts that make up a directory. Inotify reports no new mount, and no other machine. */
final class MountTable {
  private static final Set<String> LOCAL =
      Set.of("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "bcachefs", "tmpfs", "overlay");

  private MountTable() {}

  static List<String> of(Path directory) throws IOException {
    return of(
        PathText.of(directory.toRealPath()),
        new String(Files.readAllBytes(Path.of("/proc/self/mountinfo")), UTF_8));
  }

  /**
   * The lines for the mounts above and under a directory.
   *
   * @throws IOException if any of its files can change without this kernel knowing
   */
  static List<String> of(String directory, String mountinfo) throws IOException {
    String own =
        slashed(directory)
            .replace("\\", "\\134")
            .replace(" ", "\\040")
            .replace("\t", "\\011")
            .replace("\n", "\\012");
    List<String> lines = new ArrayList<>();
    String holder = "";
    String holderType = "unknown";
    for (String line : mountinfo.split("\n", -1)) {
      List<String> fields = List.of(line.split(" ", -1));
      int separator = fields.indexOf("-");
      if (separator < 0) {
        continue;
      }
      String point = slashed(fields.get(4));
      String type = fields.get(separator + 1);
      if (own.startsWith(point)) {
        lines.add(line);
        // A later mount hides an earlier one, also a deeper one. When in doubt, neither is trusted.
        if (point.length() >= holder.length() || !LOCAL.contains(type)) {
          holder = point;
          holderType = type;
        }
      } else if (point.startsWith(own)) {
        lines.add(line);
        requireLocal(type);
      }
    }
    requireLocal(holderType);
    return lines;
  }

  private static String slashed(String path) {
    return path.endsWith("/") ? path : path + "/";
  }

  private static void requireLocal(String type) throws IOException {
    if (!LOCAL.contains(type)) {
      throw new IOException("a file system of type " + type + " may not report each change");
    }
  }
}
