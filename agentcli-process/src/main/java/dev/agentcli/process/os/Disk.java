package dev.agentcli.process.os;

import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What lookup and the sandbox need of a machine's files, beyond what {@link Machine} reads. */
public interface Disk {
  /** A machine that is somewhere else is a disk too. */
  static Disk of(Machine machine) {
    return machine instanceof Disk far ? far : LocalDisk.INSTANCE;
  }

  Machine machine();

  /** The processor, as Java names it. */
  String architecture();

  /** The real path of the folder that holds every run's private files. */
  Path temporary() throws IOException;

  /** What this user may read in /etc although not everyone may. */
  List<Path> privateSystemFiles();

  /** What is at this path, with no last link followed. */
  Optional<Machine.Kind> kind(Path path);

  boolean exists(Path path);

  boolean isDirectory(Path path);

  boolean isFile(Path path);

  boolean isExecutable(Path path);

  boolean isWritable(Path path);

  /** Whether its group or anyone else may change it. */
  boolean isWritableByOthers(Path path) throws IOException;

  Path readLink(Path link) throws IOException;

  /** Fails if anything is there already. */
  void createDirectory(Path path) throws IOException;

  void createLink(Path link, Path target) throws IOException;

  void move(Path from, Path to) throws IOException;

  void write(Path file, String text) throws IOException;

  default boolean isLink(Path path) {
    return kind(path).equals(Optional.of(Machine.Kind.LINK));
  }

  default void createDirectories(Path path) throws IOException {
    if (!isDirectory(path)) {
      createDirectories(path.resolveSibling(""));
      createDirectory(path);
    }
  }

  /** Those that exist, with all links followed. */
  default List<Path> real(List<Path> paths) {
    return paths.stream()
        .flatMap(path -> machine().entry(path).stream())
        .map(Machine.Entry::realPath)
        .toList();
  }
}
