package dev.agentcli.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/** The machine of this JVM. */
final class LocalMachine implements Machine {
  static final Machine INSTANCE = new LocalMachine();

  private static final Path ROOT = Path.of("/");
  private static final Path PROC = Path.of("/proc");
  private static final Path PARENT = Path.of("..");

  /** Linux follows no more in one path. */
  private static final int MAX_LINKS = 40;

  private LocalMachine() {}

  @Override
  public String id() {
    return "local";
  }

  @Override
  public OperatingSystem system() {
    String name = System.getProperty("os.name");
    if (name.startsWith("Windows")) {
      return OperatingSystem.WINDOWS;
    } else if (name.startsWith("Mac")) {
      return OperatingSystem.MAC;
    }
    return name.equals("Linux") ? OperatingSystem.LINUX : OperatingSystem.OTHER;
  }

  @Override
  public Path home() {
    String home = System.getProperty("user.home");
    return PathText.parse(home.indexOf('\uFFFD') < 0 ? home : homeOfAccount().orElse(home));
  }

  /** Where the JVM took it from, before it damaged it for want of a UTF-8 locale. */
  private static Optional<String> homeOfAccount() {
    try {
      return new String(Files.readAllBytes(Path.of("/etc/passwd")), UTF_8)
          .lines()
          .map(line -> line.split(":", -1))
          .filter(fields -> fields.length > 5 && fields[0].equals(System.getProperty("user.name")))
          .map(fields -> fields[5])
          .findFirst();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public Map<String, String> environment() {
    return LocalVariables.all();
  }

  @Override
  public Optional<Entry> entry(Path path) {
    try {
      if (leadsThroughProc(path)) {
        return Optional.of(new Entry(PROC, Kind.OTHER, 0, Instant.EPOCH, ""));
      }
      Path real = path.toRealPath();
      BasicFileAttributes file = Files.readAttributes(real, BasicFileAttributes.class);
      return Optional.of(
          new Entry(
              real,
              kind(file),
              file.size(),
              file.lastModifiedTime().toInstant(),
              file.lastModifiedTime() + " " + file.fileKey()));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /** A link such as one to /proc/self/cwd/name would show the JVM one file and the CLI another. */
  private boolean leadsThroughProc(Path path) throws IOException {
    if (system() != OperatingSystem.LINUX || path.startsWith(PROC)) {
      return false;
    }
    Deque<Path> names = new ArrayDeque<>();
    path.toAbsolutePath().forEach(names::add);
    Path reached = ROOT;
    for (int links = 0; !names.isEmpty() && links <= MAX_LINKS; ) {
      Path next = reached.resolve(names.remove()).normalize();
      if (next.equals(PROC)) {
        return true;
      } else if (isLink(next, names)) {
        links++;
        Path target = Files.readSymbolicLink(next);
        for (int i = target.getNameCount() - 1; i >= 0; i--) {
          names.addFirst(target.getName(i));
        }
        reached = target.isAbsolute() ? ROOT : reached;
      } else {
        reached = next;
      }
    }
    return false;
  }

  /** Throws if the path ends here. Most that are asked about do, and each failure is slow. */
  private static boolean isLink(Path path, Deque<Path> rest) throws IOException {
    return rest.contains(PARENT)
        ? Files.isSymbolicLink(path)
        : Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
            .isSymbolicLink();
  }

  private static Kind kind(BasicFileAttributes file) {
    if (file.isSymbolicLink()) {
      return Kind.LINK;
    } else if (file.isDirectory()) {
      return Kind.DIRECTORY;
    }
    return file.isRegularFile() ? Kind.FILE : Kind.OTHER;
  }

  @Override
  public InputStream open(Path file, long offset) throws IOException {
    SeekableByteChannel channel = Files.newByteChannel(file);
    try {
      return Channels.newInputStream(channel.position(offset));
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public List<Path> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  @Override
  public void delete(Path path) throws IOException {
    Files.deleteIfExists(path);
  }

  @Override
  public void walk(Path directory, BiPredicate<Path, Kind> visitor) throws IOException {
    Files.walkFileTree(
        directory,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
              throws IOException {
            // A Windows junction is a directory and "other", not a symbolic link.
            boolean junction = attributes.isOther() && !folder.toRealPath().equals(folder);
            return visitor.test(folder, junction ? Kind.LINK : Kind.DIRECTORY) && !junction
                ? FileVisitResult.CONTINUE
                : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            boolean unused = visitor.test(file, kind(attributes));
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) {
            if (!(e instanceof NoSuchFileException)) {
              boolean unused = visitor.test(file, Kind.UNREADABLE);
            }
            return FileVisitResult.CONTINUE;
          }
        });
  }
}
