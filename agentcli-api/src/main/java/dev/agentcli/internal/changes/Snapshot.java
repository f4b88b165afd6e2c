package dev.agentcli.internal.changes;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * The directories before a turn: each repository's index, and copies of the files that differ from
 * it. So taking one costs about a {@code git status}, and so does comparing with it.
 */
final class Snapshot {
  /** A file that differs. The content after the turn is kept only for the diff. */
  record Change(Path file, FileVersion before, FileVersion after) {}

  /** How much of the earlier contents a result holds, and how much of the later a diff reads. */
  private static final long MAX_KEPT_BYTES = 256 << 20;

  private static final long MAX_SHOWN_BYTES = 64 << 20;

  private final Git git;
  private final Path folder;
  private final SavedFiles saved;
  private final Map<Path, WorkTree> trees = new LinkedHashMap<>();

  /** What git ignored then. A turn that stops ignoring a file has not made it. */
  private final Set<Path> ignored = new HashSet<>();

  /** The same by their identities on disk, which a rename keeps. */
  private final Map<Object, Path> ignoredByKey = new HashMap<>();

  private final FileTime taken;
  private int repositories;
  private long kept;

  /**
   * Starts with no directory.
   *
   * @param folder private, and there for as long as the snapshot is used
   */
  Snapshot(Git git, Path folder) throws IOException {
    this.git = git;
    this.folder = folder;
    saved = new SavedFiles(folder.resolve("saved"));
    taken = Files.getLastModifiedTime(folder);
  }

  Path newRepository() {
    return PathText.resolve(folder, "git" + repositories++);
  }

  /** Adds a directory, with its submodules and the other repositories in it. */
  void add(Path root, Runnable checkNotStopped) throws IOException {
    add(root, false, checkNotStopped);
  }

  private void add(Path root, boolean isNested, Runnable checkNotStopped) throws IOException {
    if (trees.containsKey(root)) {
      return;
    }
    checkNotStopped.run();
    WorkTree tree = WorkTree.of(git, root, isNested, newRepository());
    WorkTree.Status status = tree.firstStatus();
    if (status.ignored().stream().anyMatch(root::startsWith)) {
      // The repository around it has no interest in it, and the user has.
      tree = WorkTree.alone(git, root, newRepository());
      status = tree.status();
    }
    trees.put(root, tree);
    ignored.addAll(status.ignored());
    for (Path path : status.ignored()) {
      key(path).ifPresent(key -> ignoredByKey.put(key, path));
    }
    for (WorkTree.Status part : List.of(status, tree.opaque())) {
      for (Path file : part.files()) {
        checkNotStopped.run();
        saved.save(file);
      }
      for (Path nested : part.repositories()) {
        if (FileVersion.isRealFolder(nested)) {
          add(nested, true, checkNotStopped);
        }
      }
    }
  }

  List<Change> compare() throws IOException {
    Set<Path> suspects = new TreeSet<>(saved.paths());
    for (WorkTree tree : trees.values()) {
      addSuspects(tree, suspects);
    }
    Map<Path, FileVersion> now = new LinkedHashMap<>();
    long shown = 0;
    for (Path file : suspects) {
      FileVersion version = FileVersion.at(file);
      if (!saved.isUnchanged(file, version)) {
        boolean fits = shown + version.size() <= MAX_SHOWN_BYTES;
        shown += fits ? version.size() : 0;
        now.put(file, fits ? version : version.withContent(null));
      }
    }
    Map<Path, FileVersion> before = earlier(now);
    List<Change> changes = new ArrayList<>();
    now.forEach(
        (file, after) -> {
          FileVersion old = before.getOrDefault(file, FileVersion.ABSENT);
          if (!old.isSameAs(after)
              && (before.containsKey(file) || !(wasIgnored(file) || wasIgnoredElsewhere(file)))) {
            changes.add(new Change(file, old, after));
          }
        });
    return changes;
  }

  /**
   * The added files that are older than the turn and are no other change's earlier content. They
   * came from an ignored folder or from outside, so each may be the only copy.
   */
  Set<Path> movedIn(List<Change> changes) {
    Set<String> earlier = new HashSet<>();
    changes.forEach(change -> earlier.add(change.before().fingerprint));
    Set<Path> moved = new HashSet<>();
    List<Change> edited = new ArrayList<>();
    for (Change change : changes) {
      if (!change.before().exists() && !earlier.contains(change.after().fingerprint)) {
        Optional<BasicFileAttributes> old =
            attributes(change.file())
                .filter(found -> found.size() > 0 && isOld(found.creationTime()));
        if (old.isPresent()) {
          moved.add(change.file());
          if (!isOld(old.get().lastModifiedTime())) {
            edited.add(change);
          }
        }
      }
    }
    moved.removeAll(Renames.among(edited, changes));
    return moved;
  }

  private boolean isOld(FileTime time) {
    return time.compareTo(taken) < 0;
  }

  private void addSuspects(WorkTree tree, Set<Path> suspects) throws IOException {
    WorkTree.Status status = tree.status();
    suspects.addAll(status.files());
    List<Path> nested = new ArrayList<>(status.repositories());
    nested.addAll(tree.opaque().repositories());
    for (Path root : nested) {
      if (!trees.containsKey(root) && !wasIgnored(root) && FileVersion.isRealFolder(root)) {
        addSuspects(WorkTree.alone(git, root, newRepository()), suspects);
      }
    }
  }

  private Map<Path, FileVersion> earlier(Map<Path, FileVersion> now) throws IOException {
    Map<Path, FileVersion> before = new HashMap<>();
    for (Path file : now.keySet()) {
      saved.read(file).ifPresent(version -> keep(before, file, version));
    }
    for (WorkTree tree : trees.values()) {
      Map<Path, FileVersion> wanted = new HashMap<>(now);
      wanted.keySet().removeIf(file -> before.containsKey(file) || !file.startsWith(tree.root));
      if (!wanted.isEmpty()) {
        new IndexedFiles(git, tree)
            .read(wanted, MAX_KEPT_BYTES - kept)
            .forEach((file, version) -> keep(before, file, version));
      }
    }
    return before;
  }

  private void keep(Map<Path, FileVersion> before, Path file, FileVersion version) {
    boolean fits = kept + version.size() <= MAX_KEPT_BYTES;
    kept += fits ? version.size() : 0;
    before.put(file, fits ? version : version.withContent(null));
  }

  /**
   * Whether the turn moved an ignored file or folder here. There is no copy of it, so a revert must
   * not take it for new. A new file can get a deleted one's identity, but not its age.
   */
  private boolean wasIgnoredElsewhere(Path file) {
    if (attributes(file)
        .filter(found -> found.lastModifiedTime().compareTo(taken) <= 0)
        .isEmpty()) {
      return false;
    }
    for (Path path = file; path != null && !trees.containsKey(path); path = path.getParent()) {
      Optional<Object> key = key(path);
      if (key.map(ignoredByKey::get).filter(earlier -> !key(earlier).equals(key)).isPresent()) {
        return true;
      }
    }
    return false;
  }

  private static Optional<Object> key(Path path) {
    return attributes(path).map(BasicFileAttributes::fileKey);
  }

  private static Optional<BasicFileAttributes> attributes(Path path) {
    try {
      return Optional.of(
          Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS));
    } catch (IOException gone) {
      return Optional.empty();
    }
  }

  /** An extra directory may lie in an ignored folder of another, so the search ends at a root. */
  private boolean wasIgnored(Path file) {
    for (Path path = file; path != null && !trees.containsKey(path); path = path.getParent()) {
      if (ignored.contains(path)) {
        return true;
      }
    }
    return false;
  }
}
