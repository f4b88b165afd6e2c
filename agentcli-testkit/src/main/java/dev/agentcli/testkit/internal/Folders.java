package dev.agentcli.testkit.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Temporary folders. */
public final class Folders {
  private Folders() {}

  /** A new folder that only its owner can enter, by its real path. */
  public static Path create(String prefix) {
    try {
      return Files.createTempDirectory(prefix).toRealPath();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Deletes what it can of a folder. Links are not followed. */
  public static void delete(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      paths.sorted(Comparator.reverseOrder()).forEach(Folders::deleteIfPossible);
    } catch (IOException | UncheckedIOException e) {
      // It is gone already, or left to the system's own cleaning.
    }
  }

  private static void deleteIfPossible(Path path) {
    try {
      Files.delete(path);
    } catch (IOException e) {
      // The rest can still go.
    }
  }
}
