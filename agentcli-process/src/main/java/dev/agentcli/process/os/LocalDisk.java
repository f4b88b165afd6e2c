package dev.agentcli.process.os;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentcli.spi.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The files of this JVM's machine. */
final class LocalDisk implements Disk {
  static final Disk INSTANCE = new LocalDisk();

  private @Nullable List<Path> privateSystemFiles;

  private LocalDisk() {}

  @Override
  public Machine machine() {
    return Machine.local();
  }

  @Override
  public String architecture() {
    return System.getProperty("os.arch");
  }

  @Override
  public Path temporary() throws IOException {
    return Path.of(System.getProperty("java.io.tmpdir")).toRealPath();
  }

  @Override
  public synchronized List<Path> privateSystemFiles() {
    if (privateSystemFiles == null) {
      List<Path> found = new ArrayList<>();
      try {
        machine()
            .walk(
                Path.of("/etc"),
                (path, kind) -> kind != Machine.Kind.LINK && !(isPrivate(path) && found.add(path)));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      privateSystemFiles = List.copyOf(found);
    }
    return privateSystemFiles;
  }

  private static boolean isPrivate(Path path) {
    try {
      return !Files.getPosixFilePermissions(path).contains(PosixFilePermission.OTHERS_READ)
          && Files.isReadable(path)
          && Files.size(path) > 0;
    } catch (IOException gone) {
      return false;
    }
  }

  @Override
  public Optional<Machine.Kind> kind(Path path) {
    try {
      BasicFileAttributes file =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (file.isSymbolicLink()) {
        return Optional.of(Machine.Kind.LINK);
      } else if (file.isDirectory()) {
        return Optional.of(Machine.Kind.DIRECTORY);
      }
      return Optional.of(file.isRegularFile() ? Machine.Kind.FILE : Machine.Kind.OTHER);
    } catch (IOException absent) {
      return Optional.empty();
    }
  }

  @Override
  public boolean exists(Path path) {
    return Files.exists(path);
  }

  @Override
  public boolean isDirectory(Path path) {
    return Files.isDirectory(path);
  }

  @Override
  public boolean isFile(Path path) {
    return Files.isRegularFile(path);
  }

  @Override
  public boolean isExecutable(Path path) {
    return Files.isExecutable(path);
  }

  @Override
  public boolean isWritable(Path path) {
    return Files.isWritable(path);
  }

  @Override
  public boolean isWritableByOthers(Path path) throws IOException {
    Set<PosixFilePermission> mode = Files.getPosixFilePermissions(path);
    return mode.contains(PosixFilePermission.GROUP_WRITE)
        || mode.contains(PosixFilePermission.OTHERS_WRITE);
  }

  @Override
  public Path readLink(Path link) throws IOException {
    return Files.readSymbolicLink(link);
  }

  @Override
  public void createDirectory(Path path) throws IOException {
    Files.createDirectory(path);
  }

  @Override
  public void createLink(Path link, Path target) throws IOException {
    Files.createSymbolicLink(link, target);
  }

  @Override
  public void move(Path from, Path to) throws IOException {
    Files.move(from, to);
  }

  @Override
  public void write(Path file, String text) throws IOException {
    Files.writeString(file, text);
  }
}
