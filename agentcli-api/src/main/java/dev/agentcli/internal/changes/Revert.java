package dev.agentcli.internal.changes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.agentcli.RequestRefusedException;
import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts changed files back. All is checked first, and no write goes through a link. */
final class Revert {
  private static final Map<PosixFilePermission, PosixFilePermission> EXECUTE_FOR_READ =
      Map.of(
          PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_EXECUTE,
          PosixFilePermission.GROUP_READ, PosixFilePermission.GROUP_EXECUTE,
          PosixFilePermission.OTHERS_READ, PosixFilePermission.OTHERS_EXECUTE);

  private final List<Path> roots;
  private final List<Snapshot.Change> changes;
  private final Set<Path> added;
  private final Set<Path> movedIn;

  Revert(List<Path> roots, List<Snapshot.Change> changes, Set<Path> movedIn) {
    this.roots = roots;
    this.changes = changes.stream().filter(change -> !movedIn.contains(change.file())).toList();
    this.movedIn = movedIn;
    added =
        this.changes.stream()
            .filter(change -> !change.before().exists())
            .map(Snapshot.Change::file)
            .collect(Collectors.toSet());
  }

  void run() throws IOException {
    for (Path file : movedIn) {
      if (Files.exists(file, NOFOLLOW_LINKS)) {
        throw refusal(
            file,
            "is older than the turn and may be the only copy. Move or delete it, and revert again");
      }
    }
    for (Snapshot.Change change : changes) {
      check(change);
    }
    for (Path file : added) {
      Files.delete(file);
    }
    for (Snapshot.Change change : changes) {
      if (change.before().exists()) {
        restore(change.file(), change.before());
      }
    }
    for (Path file : added) {
      removeEmptyFolders(requireNonNull(file.getParent()));
    }
  }

  private void check(Snapshot.Change change) throws IOException {
    Path file = change.file();
    if (!FileVersion.at(file).isSameAs(change.after())) {
      throw refusal(file, "has changed since the turn");
    } else if (change.before().content().isEmpty()) {
      throw refusal(
          file,
          "cannot be put back, since its earlier content was too large or is not known exactly");
    }
    // The nearest folder that will still be there.
    Path folder = requireNonNull(file.getParent());
    for (Path path = folder; path != null; path = path.getParent()) {
      if (added.contains(path) || (path.equals(folder) && !Files.exists(path, NOFOLLOW_LINKS))) {
        folder = requireNonNull(path.getParent());
      }
    }
    if (!FileVersion.isRealFolder(folder)) {
      throw refusal(folder, "is no longer a folder");
    } else if (!Files.isWritable(folder)) {
      throw refusal(folder, "cannot be written");
    } else if (!change.after().exists() && folder.equals(file.getParent())) {
      for (Path inside : everythingAt(file)) {
        if (!added.contains(inside) && !Files.isDirectory(inside, NOFOLLOW_LINKS)) {
          throw refusal(inside, "is in the way");
        }
      }
    }
  }

  private static RequestRefusedException refusal(Path path, String why) {
    return new RequestRefusedException("Nothing was reverted: " + PathText.of(path) + " " + why);
  }

  /** Each entry before its folder. */
  private static List<Path> everythingAt(Path path) throws IOException {
    if (!Files.exists(path, NOFOLLOW_LINKS)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.walk(path)) {
      return entries.sorted(Comparator.reverseOrder()).toList();
    }
  }

  /** By a rename, since the file that is there may be a link to another, hard or symbolic. */
  private static void restore(Path file, FileVersion version) throws IOException {
    Path folder = Files.createDirectories(requireNonNull(file.getParent()));
    if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
      for (Path empty : everythingAt(file)) {
        Files.delete(empty);
      }
    }
    Path next = PathText.resolve(folder, ".agentcli-" + UUID.randomUUID());
    byte[] content = version.content().orElseThrow();
    try {
      if (version.mode.equals(FileVersion.LINK)) {
        Files.createSymbolicLink(next, PathText.parse(new String(content, UTF_8)));
      } else {
        Files.createFile(next);
        PosixFileAttributeView posix =
            Files.getFileAttributeView(next, PosixFileAttributeView.class);
        if (posix == null) {
          Files.write(next, content);
        } else {
          writeLike(next, posix, file, version);
        }
      }
      Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(next);
    }
  }

  /** What git does not know, the owner and most of the permissions, is taken from what is there. */
  private static void writeLike(
      Path next, PosixFileAttributeView view, Path file, FileVersion version) throws IOException {
    PosixFileAttributes made = view.readAttributes();
    boolean replaces = Files.isRegularFile(file, NOFOLLOW_LINKS);
    PosixFileAttributes present =
        Files.readAttributes(
            replaces ? file : requireNonNull(file.getParent()), PosixFileAttributes.class);
    view.setPermissions(EnumSet.of(PosixFilePermission.OWNER_WRITE));
    Files.write(next, version.content().orElseThrow());
    if (made.owner().getName().equals("root")) {
      view.setOwner(present.owner());
      view.setGroup(present.group());
    }
    view.setPermissions(
        version
            .permissions()
            .orElse(withMode((replaces ? present : made).permissions(), version.mode)));
  }

  private static Set<PosixFilePermission> withMode(
      Set<PosixFilePermission> permissions, String mode) {
    boolean executable = mode.equals(FileVersion.EXECUTABLE);
    if (permissions.contains(PosixFilePermission.OWNER_EXECUTE) != executable) {
      EXECUTE_FOR_READ.forEach(
          (read, execute) -> {
            permissions.remove(execute);
            if (executable && permissions.contains(read)) {
              permissions.add(execute);
            }
          });
    }
    return permissions;
  }

  private void removeEmptyFolders(Path start) throws IOException {
    try {
      for (Path folder = start;
          !roots.contains(folder) && FileVersion.isRealFolder(folder);
          folder = requireNonNull(folder.getParent())) {
        Files.delete(folder);
      }
    } catch (DirectoryNotEmptyException e) {
      // It holds more than the turn's files.
    }
  }
}
