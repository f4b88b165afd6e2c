package dev.agentcli.internal.machine;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.agentcli.ExitStatus;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes.Output;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a CLI has printed about itself, kept in the user's home for later JVMs: one file for each
 * engine. Any doubt or failure only means that the CLI is asked.
 *
 * <p>Guards are chosen from these outputs, so a confined turn must not be able to write them.
 * Commands find the folder read-only. File tools cannot set a file's time, and only a file with
 * {@link #STAMP} as its time is believed.
 */
public final class StoredHelp {
  private static final Logger LOG = LoggerFactory.getLogger(StoredHelp.class);
  private static final String FORMAT = "1";
  private static final FileTime STAMP = FileTime.from(Instant.ofEpochSecond(1_000_000_000));
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  /** Bounds the harm of a CLI that updates itself in a way that no engine knows of. */
  private static final Duration LIFE = Duration.ofDays(1);

  private final Settings settings;

  public StoredHelp(Settings settings) {
    this.settings = settings;
  }

  /** Directly in the home, so that a turn in the home cannot move a folder above it aside. */
  private static Optional<Path> folderIn(@Nullable String home) {
    return Optional.ofNullable(home)
        .filter(unused -> Machine.local().system() != Machine.OperatingSystem.WINDOWS)
        .map(PathText::parse)
        .filter(Path::isAbsolute)
        .flatMap(Machine.local()::entry)
        .map(entry -> entry.realPath().resolve(".agentcli-cache"));
  }

  /** Another launcher may run something else under the same path, or record what is asked. */
  private Optional<Path> file() {
    return settings.hasDefaultLauncher()
        ? folderIn(settings.variables().get("HOME"))
            .map(folder -> PathText.resolve(folder, settings.engine.descriptor().id() + ".help"))
        : Optional.empty();
  }

  /**
   * The folders of this agent and of the JVM's user, if they are in these directories. They are
   * made, since Codex guards only what exists.
   */
  public List<Path> foldersToGuard(List<Path> directories) {
    if (!settings.machine().id().equals(Machine.local().id())) {
      return List.of();
    }
    List<Path> folders =
        Stream.of(settings.variables(), Machine.local().environment())
            .flatMap(variables -> folderIn(variables.get("HOME")).stream())
            .filter(folder -> directories.stream().anyMatch(folder::startsWith))
            .distinct()
            .toList();
    for (Path folder : folders) {
      try {
        create(folder);
      } catch (IOException e) {
        LOG.debug("Could not make {}", folder, e);
      }
    }
    return folders;
  }

  List<Output> outputs(
      List<Command> commands, List<String> conditions, Supplier<List<Output>> ask) {
    Optional<Path> file = file();
    // Taken first, so that an update meanwhile cannot pass for the version that answered.
    Optional<String> key = file.flatMap(unused -> key(commands, conditions));
    if (key.isEmpty()) {
      return ask.get();
    }
    try {
      Optional<List<Output>> stored = read(file.get(), key.get(), commands.size());
      if (stored.isPresent()) {
        return stored.get();
      }
    } catch (IOException | IllegalArgumentException e) {
      LOG.debug("No stored help in {}: {}", file.get(), e.toString());
    }
    List<Output> outputs = ask.get();
    try {
      if (outputs.stream().allMatch(output -> output.status().isSuccess())) {
        write(file.get(), key.get(), outputs);
      }
    } catch (IOException e) {
      LOG.debug("Could not store the help in {}", file.get(), e);
    }
    return outputs;
  }

  void forget() {
    try {
      Optional<Path> file = file();
      if (file.isPresent() && isPrivate(file.get().resolveSibling(""))) {
        Files.deleteIfExists(file.get());
      }
    } catch (IOException e) {
      LOG.debug("No stored help was deleted: {}", e.toString());
    }
  }

  private Optional<String> key(List<Command> commands, List<String> conditions) {
    if (commands.stream().map(Command::program).distinct().count() != 1) {
      return Optional.empty();
    }
    List<String> parts = new ArrayList<>(conditions);
    commands.forEach(command -> parts.add(command.arguments().toString()));
    return ProgramIdentity.of(
            commands.get(0).program(), settings.engine.descriptor().executableNames())
        .map(identity -> identity + parts);
  }

  private static Optional<List<Output>> read(Path file, String key, int count) throws IOException {
    if (!isPrivate(file.resolveSibling(""))
        || !Files.getLastModifiedTime(file, NOFOLLOW_LINKS).equals(STAMP)) {
      return Optional.empty();
    }
    Properties stored = new Properties();
    try (InputStream in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
      stored.load(in);
    }
    long age = System.currentTimeMillis() - Long.parseLong(stored.getProperty("written"));
    if (!FORMAT.equals(stored.getProperty("format"))
        || !key.equals(stored.getProperty("key"))
        || age < 0
        || age > LIFE.toMillis()) {
      return Optional.empty();
    }
    List<Output> outputs = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String stdout = stored.getProperty("stdout." + i);
      String stderr = stored.getProperty("stderr." + i);
      if (stdout == null || stderr == null) {
        return Optional.empty();
      }
      outputs.add(new Output(ExitStatus.exited(0), stdout, stderr));
    }
    return Optional.of(outputs);
  }

  private static void write(Path file, String key, List<Output> outputs) throws IOException {
    Path folder = file.resolveSibling("");
    create(folder);
    if (!isPrivate(folder)) {
      return;
    }
    Properties stored = new Properties();
    stored.setProperty("format", FORMAT);
    stored.setProperty("key", key);
    stored.setProperty("written", Long.toString(System.currentTimeMillis()));
    for (int i = 0; i < outputs.size(); i++) {
      stored.setProperty("stdout." + i, outputs.get(i).stdout());
      stored.setProperty("stderr." + i, outputs.get(i).stderr());
    }
    Path draft = Files.createTempFile(folder, null, null);
    try {
      try (OutputStream out = Files.newOutputStream(draft, StandardOpenOption.DSYNC)) {
        stored.store(out, "What a CLI printed about itself. It is safe to delete.");
      }
      Files.setLastModifiedTime(draft, STAMP);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Only in the user's own home, where root would leave a folder that the user cannot delete. */
  private static void create(Path folder) throws IOException {
    if (Files.notExists(folder, NOFOLLOW_LINKS) && isOwn(folder.resolveSibling(""))) {
      Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
    }
  }

  private static boolean isPrivate(Path folder) throws IOException {
    PosixFileAttributes found =
        Files.readAttributes(folder, PosixFileAttributes.class, NOFOLLOW_LINKS);
    return found.isDirectory()
        && found.permissions().equals(PRIVATE)
        && isOwn(folder)
        && isOwn(folder.resolveSibling(""));
  }

  private static boolean isOwn(Path path) throws IOException {
    return Files.getOwner(path).getName().equals(System.getProperty("user.name"));
  }
}
