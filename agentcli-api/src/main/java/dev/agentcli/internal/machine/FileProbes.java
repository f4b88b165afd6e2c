package dev.agentcli.internal.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The probes that read this machine's files. */
public abstract class FileProbes implements Probes {
  private static final int MAX_FILE = 8 << 20;

  public abstract void checkNotStopped();

  public static String withoutBom(String text) {
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  @Override
  public Optional<String> read(Path file) {
    if (!Files.isRegularFile(file)) {
      return Optional.empty();
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] bytes = in.readNBytes(MAX_FILE + 1);
      if (bytes.length > MAX_FILE) {
        throw new RequestRefusedException(file + " is larger than " + (MAX_FILE >> 20) + " MiB");
      }
      return Optional.of(withoutBom(new String(bytes, UTF_8)));
    } catch (IOException e) {
      checkNotStopped();
      throw new RequestRefusedException("Cannot read " + file + ": " + e);
    }
  }

  @Override
  public Optional<String> readEnd(Path file, int bytes) {
    if (!Files.isRegularFile(file)) {
      return Optional.empty();
    }
    try (SeekableByteChannel channel = Files.newByteChannel(file)) {
      channel.position(Math.max(0, channel.size() - bytes));
      return Optional.of(new String(Channels.newInputStream(channel).readNBytes(bytes), UTF_8));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public List<Path> list(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.sorted().toList();
    } catch (IOException | UncheckedIOException e) {
      return List.of();
    }
  }

  @Override
  public Optional<Path> realPath(Path path) {
    try {
      return Optional.of(path.toRealPath());
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  @Override
  public List<Path> links(Path directory) {
    List<Path> links = new ArrayList<>();
    try {
      Files.walkFileTree(
          directory,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
                throws IOException {
              checkNotStopped();
              // A Windows junction is a directory and "other", not a symbolic link.
              if (attributes.isOther() && !folder.toRealPath().equals(folder)) {
                links.add(folder);
                return FileVisitResult.SKIP_SUBTREE;
              }
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
                throws IOException {
              if (attributes.isSymbolicLink()) {
                links.add(file);
              }
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) {
              if (!(e instanceof NoSuchFileException)) {
                links.add(file);
              }
              return FileVisitResult.CONTINUE;
            }
          });
    } catch (IOException e) {
      throw new RequestRefusedException("Cannot look for links under " + directory + ": " + e);
    }
    return links;
  }

  @Override
  public List<Path> find(Path directory, String name) {
    List<Path> found = new ArrayList<>();
    try {
      Files.walkFileTree(
          directory,
          new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
              checkNotStopped();
              return take(folder) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
              take(file);
              return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) {
              take(file);
              return FileVisitResult.CONTINUE;
            }

            private boolean take(Path path) {
              return path.endsWith(name) && found.add(path);
            }
          });
    } catch (IOException e) {
      throw new RequestRefusedException("Cannot search " + directory + ": " + e);
    }
    return found.stream().sorted().toList();
  }
}
