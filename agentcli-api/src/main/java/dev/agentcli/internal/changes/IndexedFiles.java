package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Gets from git what the files that matched the index held before the turn. */
final class IndexedFiles {
  private static final Pattern ENTRY =
      Pattern.compile("(?m)^(1[02]0\\d{3}) (\\w++) \\d\\t([^\\x00]*+)\\x00[^\\x00]*?size: (\\d++)");
  private static final int MAX_ARGUMENTS_LENGTH = 8000;

  /** The size is that of the file, or 0 where git compared the contents instead. */
  private record Entry(Path file, String mode, String object, long size) {}

  private final Git git;
  private final WorkTree tree;

  IndexedFiles(Git git, WorkTree tree) {
    this.git = git;
    this.tree = tree;
  }

  /**
   * The earlier versions of those of the files that the index has.
   *
   * @param now their versions after the turn
   * @param budget how many bytes of content to fetch at most
   */
  Map<Path, FileVersion> read(Map<Path, FileVersion> now, long budget) throws IOException {
    Map<Path, FileVersion> versions = new HashMap<>();
    List<Entry> wanted = new ArrayList<>();
    long left = budget;
    for (Entry entry : entries(now.keySet())) {
      versions.put(entry.file, FileVersion.unknown(entry.mode, entry.object));
      if (entry.size <= Math.min(left, FileVersion.MAX_BYTES)) {
        left -= entry.size;
        wanted.add(entry);
      }
    }
    if (wanted.isEmpty()) {
      return versions;
    }
    String names = wanted.stream().map(entry -> entry.object + "\n").collect(Collectors.joining());
    String objects =
        git.run(tree.command("cat-file", "--batch"), out -> out.write(names.getBytes(ISO_8859_1)));
    int at = 0;
    for (Entry entry : wanted) {
      int start = objects.indexOf('\n', at) + 1;
      String[] header = objects.substring(at, start - 1).split(" ", -1);
      at = start;
      if (header[1].equals("blob")) {
        at += Integer.parseInt(header[2]) + 1;
        versions.put(
            entry.file,
            version(
                entry,
                objects.substring(start, at - 1),
                Objects.requireNonNull(now.get(entry.file))));
      }
    }
    return versions;
  }

  /** Git may have stored the file without its carriage returns. Its size tells how many it had. */
  private FileVersion version(Entry entry, String blob, FileVersion now) {
    String mode =
        git.isWindows() && !now.mode.equals(FileVersion.LINK) ? FileVersion.PLAIN : entry.mode;
    String present = new String(now.content().orElse(new byte[0]), ISO_8859_1);
    for (String content :
        List.of(blob, blob.replace("\r\n", "\n").replace("\n", "\r\n"), present)) {
      if ((entry.size == 0 || entry.size == content.length())
          && content.replace("\r\n", "\n").equals(blob.replace("\r\n", "\n"))) {
        return FileVersion.of(mode, content.getBytes(ISO_8859_1));
      }
    }
    return FileVersion.unknown(mode, entry.object);
  }

  private List<Entry> entries(Collection<Path> files) throws IOException {
    List<String> names =
        files.stream().map(file -> ":(literal)" + PathText.of(tree.root.relativize(file))).toList();
    String all = String.join("", names);
    boolean few = all.length() <= MAX_ARGUMENTS_LENGTH && all.chars().allMatch(c -> c < 127);
    Matcher found =
        ENTRY.matcher(
            git.run(
                tree.command("ls-files", "-z", "--full-name", "-s", "--debug", "--")
                    .arguments(few ? names : List.of()),
                Git.Input.NONE));
    List<Entry> entries = new ArrayList<>();
    while (found.find()) {
      Path file = tree.path(found.group(3));
      if (files.contains(file)) {
        entries.add(
            new Entry(file, found.group(1), found.group(2), Long.parseLong(found.group(4))));
      }
    }
    return entries;
  }
}
