package dev.agentcli.spi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/**
 * Where a CLI runs: its system, its environment and its files. Thread-safe. Engines read the files
 * through {@link Probes}, which bounds each call.
 */
public interface Machine {
  /** The machine of this JVM. */
  static Machine local() {
    return LocalMachine.INSTANCE;
  }

  /** Equal for two machines exactly if a path names the same file on both. */
  String id();

  OperatingSystem system();

  /** The user's home directory, for when no variable names one. */
  Path home();

  /** The variables that a command inherits. */
  Map<String, String> environment();

  /**
   * What is at this path once all links are followed, or empty if nothing is. A link through
   * Linux's {@code /proc} leads elsewhere for each process, so it gives {@code /proc} as {@link
   * Kind#OTHER}.
   */
  Optional<Entry> entry(Path path);

  /** Reads a regular file from this offset. */
  InputStream open(Path file, long offset) throws IOException;

  /** A directory's entries, in any order. */
  List<Path> list(Path directory) throws IOException;

  /**
   * Visits a directory and all under it, and follows no link.
   *
   * @param visitor says of a directory whether to enter it
   */
  void walk(Path directory, BiPredicate<Path, Kind> visitor) throws IOException;

  /** Deletes a file, a link or an empty folder, if it is there. */
  void delete(Path path) throws IOException;

  /** Lets the machine's programs reach this port of the JVM's loopback, on their own. */
  default Forward expose(int port) throws IOException {
    return () -> port;
  }

  /** A port on one loopback that leads to a port on another, until it is closed. */
  interface Forward extends AutoCloseable {
    /** The port to connect to. */
    int port();

    @Override
    default void close() {}
  }

  /** The systems whose CLIs differ. */
  enum OperatingSystem {
    LINUX,
    MAC,
    WINDOWS,
    OTHER
  }

  /** What a path names. */
  enum Kind {
    FILE,
    DIRECTORY,
    /** A symbolic link, or a Windows junction. */
    LINK,
    /** A device, a pipe or a socket. */
    OTHER,
    /** Something that could not be examined or listed. */
    UNREADABLE
  }

  /**
   * A file as it was at one moment.
   *
   * @param version changes when the file is written or replaced
   */
  record Entry(Path realPath, Kind kind, long size, Instant modified, String version) {}
}
