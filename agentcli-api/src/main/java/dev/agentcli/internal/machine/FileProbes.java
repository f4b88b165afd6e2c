package dev.agentcli.internal.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.AgentException;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.internal.io.Text;
import dev.agentcli.internal.tree.Search;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Machine.Kind;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The probes that read the machine's files. */
public abstract class FileProbes implements Probes {
  private static final int MAX_FILE = 8 << 20;
  private static final Search LINKS = (path, kind) -> kind == Kind.LINK || kind == Kind.UNREADABLE;

  public abstract void checkNotStopped();

  private Optional<Machine.Entry> regular(Path file) {
    return machine().entry(file).filter(entry -> entry.kind() == Kind.FILE);
  }

  @Override
  public Optional<byte[]> readBytes(Path file) {
    if (regular(file).isEmpty()) {
      return Optional.empty();
    }
    try (InputStream in = machine().open(file, 0)) {
      byte[] bytes = in.readNBytes(MAX_FILE + 1);
      if (bytes.length > MAX_FILE) {
        throw new RequestRefusedException(
            PathText.of(file) + " is larger than " + (MAX_FILE >> 20) + " MiB");
      }
      return Optional.of(bytes);
    } catch (IOException e) {
      checkNotStopped();
      throw new RequestRefusedException("Cannot read " + PathText.of(file) + ": " + e);
    }
  }

  @Override
  public Optional<String> read(Path file) {
    return readBytes(file).map(bytes -> Text.withoutBom(new String(bytes, UTF_8)));
  }

  @Override
  public Optional<String> readEnd(Path file, int bytes) {
    return regular(file)
        .map(entry -> new String(readFrom(file, Math.max(0, entry.size() - bytes), bytes), UTF_8));
  }

  @Override
  public byte[] readFrom(Path file, long offset, int bytes) {
    if (regular(file).isEmpty()) {
      return new byte[0];
    }
    try (InputStream in = machine().open(file, offset)) {
      return in.readNBytes(bytes);
    } catch (IOException e) {
      return new byte[0];
    }
  }

  @Override
  public List<Path> list(Path directory) {
    try {
      return machine().list(directory).stream().sorted().toList();
    } catch (IOException e) {
      return List.of();
    }
  }

  @Override
  public void delete(Path path) {
    Deque<Path> entries = new ArrayDeque<>();
    try {
      machine().walk(path, (entry, kind) -> entries.offerFirst(entry));
      for (Path entry : entries) {
        machine().delete(entry);
      }
    } catch (IOException e) {
      throw new AgentException("Cannot delete " + PathText.of(path) + ": " + e, e);
    }
  }

  @Override
  public Optional<Path> realPath(Path path) {
    return machine().entry(path).map(Machine.Entry::realPath);
  }

  @Override
  public List<Path> links(Path directory) {
    return search(directory, LINKS);
  }

  @Override
  public List<Path> find(Path directory, String name) {
    return search(directory, new Named(PathText.parse(name)));
  }

  private record Named(Path name) implements Search {
    @Override
    public boolean wants(Path path, Kind kind) {
      return path.endsWith(name);
    }
  }

  private List<Path> search(Path directory, Search search) {
    try {
      return search.in(machine(), directory, this::checkNotStopped).stream()
          .map(Search.Found::path)
          .sorted()
          .toList();
    } catch (IOException e) {
      throw new RequestRefusedException("Cannot search " + PathText.of(directory) + ": " + e);
    }
  }
}
