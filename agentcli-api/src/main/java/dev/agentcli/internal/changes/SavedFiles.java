package dev.agentcli.internal.changes;

import dev.agentcli.RequestRefusedException;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Copies, on disk, of the files whose content before the turn git does not have. */
final class SavedFiles {
  private static final long MAX_BYTES = 2L << 30;

  /** The length is -1 if the content is not known. */
  private record Saved(FileVersion version, long offset, int length) {}

  private final Path store;
  private final Map<Path, Saved> files = new HashMap<>();
  private long size;

  SavedFiles(Path store) throws IOException {
    this.store = Files.createFile(store);
  }

  void save(Path file) throws IOException {
    if (files.containsKey(file)) {
      return;
    }
    FileVersion version = FileVersion.at(file);
    Optional<byte[]> content = version.content();
    files.put(
        file,
        new Saved(version.withContent(null), size, content.isPresent() ? version.size() : -1));
    size += version.size();
    if (size > MAX_BYTES) {
      throw new RequestRefusedException(
          "Changes cannot be tracked: over 2 GiB of files are neither committed nor ignored. Name the large ones in .gitignore");
    } else if (version.size() > 0) {
      Files.write(store, content.orElseThrow(), StandardOpenOption.APPEND);
    }
  }

  Set<Path> paths() {
    return files.keySet();
  }

  boolean isUnchanged(Path file, FileVersion now) {
    Saved saved = files.get(file);
    return saved != null && saved.version.isSameAs(now);
  }

  Optional<FileVersion> read(Path file) throws IOException {
    Saved saved = files.get(file);
    if (saved == null || saved.length < 0) {
      return Optional.ofNullable(saved).map(Saved::version);
    }
    try (SeekableByteChannel in = Files.newByteChannel(store)) {
      byte[] content = Channels.newInputStream(in.position(saved.offset)).readNBytes(saved.length);
      return Optional.of(saved.version.withContent(content));
    }
  }
}
