package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;

/** Has git compare two trees that hold only the changed files. */
final class UnifiedDiff {
  private UnifiedDiff() {}

  /**
   * The diff of these changes, by the names to show.
   *
   * @param folder where to make a repository
   */
  static String of(Git git, Path folder, Map<String, Snapshot.Change> changes) throws IOException {
    if (changes.isEmpty()) {
      return "";
    }
    Path repository = Git.init(folder, "sha1");
    git.run(
        git.in(repository)
            .arguments("-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--done"),
        out -> {
          commit(out, "before", changes, Snapshot.Change::before);
          commit(out, "after", changes, Snapshot.Change::after);
          write(out, "done\n");
        });
    return Git.text(
        git.run(
            git.in(repository)
                .arguments(
                    "-c", "core.quotePath=false", "diff-tree", "-p", "before", "after", "--"),
            Git.Input.NONE));
  }

  private static void commit(
      OutputStream out,
      String branch,
      Map<String, Snapshot.Change> changes,
      Function<Snapshot.Change, FileVersion> side)
      throws IOException {
    write(out, "commit refs/heads/" + branch + "\ncommitter agentcli <> 0 +0000\ndata 0\n");
    for (Map.Entry<String, Snapshot.Change> change : changes.entrySet()) {
      FileVersion version = side.apply(change.getValue());
      if (version.exists()) {
        // The NUL has git call a file binary whose content is not at hand.
        byte[] content = version.content().orElse(("\0" + version.fingerprint).getBytes(UTF_8));
        write(
            out,
            "M "
                + version.mode
                + " inline "
                + quoted(change.getKey())
                + "\ndata "
                + content.length
                + "\n");
        out.write(content);
        write(out, "\n");
      }
    }
  }

  /** A path in a tree cannot start with a slash. */
  private static String quoted(String name) {
    return '"'
        + name.replaceFirst("^/+", "").replaceAll("[\"\\\\]", "\\\\$0").replace("\n", "\\n")
        + '"';
  }

  private static void write(OutputStream out, String text) throws IOException {
    out.write(text.getBytes(UTF_8));
  }
}
