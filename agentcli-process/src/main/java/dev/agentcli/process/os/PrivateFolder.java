package dev.agentcli.process.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.AclEntry;
import java.nio.file.attribute.AclEntryFlag;
import java.nio.file.attribute.AclEntryPermission;
import java.nio.file.attribute.AclEntryType;
import java.nio.file.attribute.AclFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run's private files and its empty working directory, in a folder for the owner only. */
public final class PrivateFolder {
  private static final Logger LOG = LoggerFactory.getLogger(PrivateFolder.class);
  private static final Duration BETWEEN_TRIES = Duration.ofMillis(500);
  private static final int TRIES = 120;

  private final Path path;
  private final boolean exists;

  /** Each entry comes before its folder. */
  private final Set<Path> made = new TreeSet<>(Comparator.reverseOrder());

  private PrivateFolder(Path path, boolean exists) {
    this.path = path;
    this.exists = exists;
  }

  /** Makes a folder whose path starts with the prefix, unless the command has no use for one. */
  public static PrivateFolder create(Command command, Path prefix) throws IOException {
    if (command.privateFiles().isEmpty() && command.directory().isPresent()) {
      return new PrivateFolder(prefix, false);
    }
    Path path =
        Files.createTempDirectory(prefix.resolveSibling(""), prefix.getFileName().toString());
    PrivateFolder folder = new PrivateFolder(path.toRealPath(), true);
    try {
      folder.fill(command);
      return folder;
    } catch (IOException | RuntimeException e) {
      folder.remove();
      throw e;
    }
  }

  private void fill(Command command) throws IOException {
    if (Platform.WINDOWS) {
      restrictToOwner();
    }
    if (command.directory().isEmpty()) {
      made.add(Files.createDirectory(workingDirectory()));
    }
    for (Map.Entry<String, String> entry : command.privateFiles().entrySet()) {
      Path file = PathText.resolve(path, entry.getKey());
      Stream.iterate(file, part -> !part.equals(path), Path::getParent).forEach(made::add);
      Files.createDirectories(file.getParent());
      Files.write(file, entry.getValue().getBytes(UTF_8));
      if (!Platform.WINDOWS) {
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
      }
    }
  }

  /** On Windows a temporary folder inherits its parent's permissions. */
  private void restrictToOwner() throws IOException {
    AclFileAttributeView acl = Files.getFileAttributeView(path, AclFileAttributeView.class);
    acl.setAcl(
        List.of(
            AclEntry.newBuilder()
                .setType(AclEntryType.ALLOW)
                .setPrincipal(acl.getOwner())
                .setPermissions(EnumSet.allOf(AclEntryPermission.class))
                .setFlags(AclEntryFlag.FILE_INHERIT, AclEntryFlag.DIRECTORY_INHERIT)
                .build()));
  }

  public Optional<Path> path() {
    return exists ? Optional.of(path) : Optional.empty();
  }

  String resolve(String text) {
    return Command.resolve(text, path);
  }

  /** No private file can have this name. */
  Path workingDirectory() {
    return path.resolve(".cwd");
  }

  /** What the program added takes descriptors to find, so a failure is tried again for a while. */
  public void remove() {
    if (exists) {
      remove(TRIES);
    }
  }

  private void remove(int tries) {
    try {
      made.stream().filter(PrivateFolder::isBehindNoLink).forEach(PrivateFolder::deleteAlone);
      delete(path);
    } catch (IOException | DirectoryIteratorException e) {
      if (tries > 1) {
        Future<?> unused = Background.after(BETWEEN_TRIES, () -> remove(tries - 1));
      } else {
        LOG.warn("Could not remove the private folder {}", path, e);
      }
    }
  }

  private static boolean isBehindNoLink(Path entry) {
    Path folder = entry.resolveSibling("");
    try {
      return folder.toRealPath().equals(folder);
    } catch (IOException gone) {
      return false;
    }
  }

  /** Deletes a file, a link or an empty folder, which takes no descriptor. */
  private static boolean deleteAlone(Path entry) {
    try {
      Files.deleteIfExists(entry);
      return true;
    } catch (IOException fullOrLocked) {
      return false;
    }
  }

  /** Follows no link or junction, and undoes the permissions that the program may have set. */
  private static void delete(Path entry) throws IOException {
    if (deleteAlone(entry)) {
      return;
    }
    try {
      BasicFileAttributes kind =
          Files.readAttributes(entry, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      boolean folder = kind.isDirectory() && !kind.isOther();
      if (Platform.WINDOWS && (folder || kind.isRegularFile())) {
        Files.setAttribute(entry, "dos:readonly", false);
      } else if (folder) {
        Files.setPosixFilePermissions(entry, PosixFilePermissions.fromString("rwx------"));
      }
      if (folder) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(entry)) {
          for (Path inner : entries) {
            delete(inner);
          }
        }
      }
      Files.delete(entry);
    } catch (NoSuchFileException alreadyGone) {
      // That is the aim.
    }
  }
}
