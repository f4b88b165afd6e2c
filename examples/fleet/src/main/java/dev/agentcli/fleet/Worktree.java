package dev.agentcli.fleet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/**
 * A job's own checkout of its repository's HEAD. The repository's files and branches stay as they
 * are.
 */
record Worktree(Path repository, Path directory) {
  /** Makes one under a name that no other attempt has, on any machine. */
  static Worktree create(Path repository, Path workspace) throws IOException, InterruptedException {
    Path directory = workspace.resolve(UUID.randomUUID().toString());
    Git.run(repository, "worktree", "add", "--quiet", "--detach", directory.toString(), "HEAD");
    return new Worktree(repository, directory);
  }

  /** Every change, new and binary files included, or nothing if that is more than the limit. */
  Optional<byte[]> diff(int maxBytes) throws IOException, InterruptedException {
    Path patch = directory.resolveSibling(directory.getFileName() + ".patch");
    try {
      Git.run(directory, "add", "--all");
      // Unlike "git diff", this ignores the user's settings for colour, prefixes and external
      // tools.
      Git.run(
          directory, "diff-index", "--cached", "--patch", "--binary", "--output=" + patch, "HEAD");
      return Files.size(patch) <= maxBytes
          ? Optional.of(Files.readAllBytes(patch))
          : Optional.empty();
    } finally {
      Files.deleteIfExists(patch);
    }
  }

  void remove() throws IOException, InterruptedException {
    Git.run(repository, "worktree", "remove", "--force", directory.toString());
  }
}
