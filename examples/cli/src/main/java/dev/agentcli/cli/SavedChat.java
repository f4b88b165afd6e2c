package dev.agentcli.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A chat's file: its engine, its session and what was said. Open in one process at a time. */
final class SavedChat implements AutoCloseable {
  private static final int VERSION = 1;
  private static final String SUFFIX = ".json";
  private static final String LOCK = ".lock";

  final String name;
  private final Path file;
  private final FileChannel lock;
  private final List<Json> messages;
  private Json header;

  private SavedChat(String name, Path file, FileChannel lock, Json saved) {
    this.name = name;
    this.file = file;
    this.lock = lock;
    header = saved;
    messages = new ArrayList<>(saved.list("messages"));
  }

  /** Begins a chat under this name, or with a number after it if any chat has had that. */
  static SavedChat begin(Path folder, String stem, String engine) throws IOException {
    Files.createDirectories(folder);
    for (int number = 1; ; number++) {
      String name = number == 1 ? stem : stem + "-" + number;
      try {
        if (!Files.exists(file(folder, name))) {
          Files.createFile(PathText.resolve(folder, name + LOCK));
          return open(folder, name, engine);
        }
      } catch (FileAlreadyExistsException taken) {
        // By a chat that has had no turn yet.
      }
    }
  }

  /** Opens the chat with this name, or begins it for this engine. */
  static SavedChat open(Path folder, String name, String engine) throws IOException {
    Path file = file(folder, name);
    Files.createDirectories(folder);
    FileChannel lock =
        FileChannel.open(
            PathText.resolve(folder, name + LOCK),
            StandardOpenOption.CREATE,
            StandardOpenOption.WRITE);
    try {
      if (lock.tryLock() == null) {
        throw new OverlappingFileLockException();
      }
      return new SavedChat(
          name,
          file,
          lock,
          Files.exists(file) ? read(file) : Json.object("version", VERSION, "engine", engine));
    } catch (OverlappingFileLockException e) {
      lock.close();
      throw new IllegalArgumentException("The chat " + name + " is open in another terminal", e);
    }
  }

  /** The engine of the chat with this name, if there is such a chat. */
  static Optional<String> engineOf(Path folder, String name) throws IOException {
    Path file = file(folder, name);
    return Files.exists(file) ? Optional.of(read(file).string("engine")) : Optional.empty();
  }

  /** A line for each chat, in order of name. */
  static List<String> list(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(SUFFIX)).sorted().toList()) {
        String name = PathText.name(file).replaceFirst("\\.json$", "");
        try {
          Json chat = read(file);
          lines.add(
              String.join(
                  "\t",
                  name,
                  chat.string("engine"),
                  chat.string("saved"),
                  chat.list("messages").size() + " messages"));
        } catch (IllegalArgumentException e) {
          lines.add(name + "\t" + e.getMessage());
        }
      }
    }
    return lines;
  }

  private static Path file(Path folder, String name) {
    if (!name.matches("[\\p{L}\\p{N}][\\p{L}\\p{N}._ -]{0,79}")) {
      throw new IllegalArgumentException(
          "A chat's name is up to 80 letters, digits, spaces, dots and dashes, not '" + name + "'");
    }
    return PathText.resolve(folder, name + SUFFIX);
  }

  private static Json read(Path file) throws IOException {
    Json chat = Json.parse(Console.text(Files.readAllBytes(file)));
    long version = chat.integer("version").orElse(0);
    if (version != VERSION || chat.string("engine").isEmpty()) {
      throw new IllegalArgumentException(
          file
              + (version > VERSION
                  ? " was saved by a later version of agentcli"
                  : " is not a saved chat"));
    }
    return chat;
  }

  Optional<Session> session() {
    return Optional.of(header.string("session"))
        .filter(token -> !token.isEmpty())
        .map(Session::parse);
  }

  /** Objects with a {@code from} and a {@code text}. */
  List<Json> messages() {
    return List.copyOf(messages);
  }

  void add(String from, String text) {
    messages.add(Json.object("from", from, "text", text));
  }

  /** Replaces the file in one step, so that a crash leaves the old one or the new one. */
  void save(Optional<Session> session) {
    header =
        header
            .with("saved", Instant.now().toString().replaceFirst("\\.\\d+", ""))
            .with("session", session.map(Session::token));
    try {
      // A temporary file is for its owner only.
      Path draft = Files.createTempFile(requireNonNull(file.getParent()), ".", ".tmp");
      // Files.writeString would throw at half a surrogate pair, which a model can send.
      Files.write(
          draft,
          (header.with("messages", messages) + "\n").getBytes(UTF_8),
          StandardOpenOption.WRITE,
          StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot save the chat to " + file, e);
    }
  }

  @Override
  public void close() throws IOException {
    lock.close();
  }
}
