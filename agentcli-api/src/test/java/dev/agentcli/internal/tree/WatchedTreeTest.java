package dev.agentcli.internal.tree;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.agentcli.internal.tree.Search.Found;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.Machine.Kind;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** A watched tree finds what a walk finds, at once, and reads only what has changed. */
@EnabledOnOs(OS.LINUX)
class WatchedTreeTest {
  private static final Search LINKS = (path, kind) -> kind == Kind.LINK;
  private static final Search NAMED = (path, kind) -> path.endsWith("a");

  @TempDir Path top;
  private Path root;
  private WatchedTree tree;

  @BeforeEach
  void watch() throws IOException {
    root = Files.createDirectories(top.resolve("above/root"));
    tree = new WatchedTree(root, new WatchBudget());
  }

  @AfterEach
  void close() {
    tree.closeIfUnused();
    assertThat(tree.closeIfUnused()).isTrue();
  }

  private List<Path> found(Search search) {
    return tree.search(search, () -> {}).orElseThrow().stream().map(Found::path).toList();
  }

  private static List<Found> walked(Search search, Path directory) throws IOException {
    List<Found> found = new ArrayList<>();
    Machine.local().walk(directory, (path, kind) -> search.take(path, kind, found));
    return found;
  }

  private static Path link(Path path) throws IOException {
    Files.createDirectories(path.getParent());
    return Files.createSymbolicLink(path, Path.of("nowhere"));
  }

  @Test
  void afterAnyChangesItFindsWhatAWalkFinds() throws IOException {
    Random random = new Random(1);
    Files.createDirectory(top.resolve("outside"));
    int finds = 0;
    for (int round = 0; round < 150; round++) {
      for (int changes = random.nextInt(12); changes > 0; changes--) {
        change(random);
      }
      for (Search search : random.nextBoolean() ? List.of(LINKS, NAMED) : List.of(NAMED)) {
        List<Found> expected = walked(search, root);
        assertThat(tree.search(search, () -> {}).orElseThrow())
            .containsExactlyInAnyOrderElementsOf(expected);
        finds += expected.size();
      }
    }
    assertThat(finds).isGreaterThan(500);
  }

  /** With so few names, folders are often replaced, swapped, and moved out and back. */
  private void change(Random random) throws IOException {
    Path path = anyPath(random);
    try {
      switch (random.nextInt(7)) {
        case 0, 1 -> Files.createDirectories(path);
        case 2 -> link(path);
        case 3 -> Files.createFile(path);
        case 4 -> Files.delete(path);
        default -> Files.move(path, anyPath(random));
      }
    } catch (FileSystemException doesNotFit) {
      // The next one may.
    }
  }

  private Path anyPath(Random random) {
    Path path = random.nextInt(5) == 0 ? top.resolve("outside") : root;
    for (int depth = random.nextInt(4); depth >= 0; depth--) {
      path = path.resolve(List.of("a", "b", "c", "d").get(random.nextInt(4)));
    }
    return path;
  }

  private record Noting(List<Path> asked) implements Search {
    @Override
    public boolean wants(Path path, Kind kind) {
      asked.add(path);
      return false;
    }
  }

  @Test
  void anEqualSearchReadsOnlyTheFoldersThatChanged() throws IOException {
    Path quiet = link(root.resolve("quiet/one"));
    Path closed = link(root.resolve("closed/one"));
    Path busy = link(root.resolve("busy/one"));
    List<Path> asked = new ArrayList<>();
    found(new Noting(asked));
    assertThat(asked).contains(quiet, closed, busy);

    asked.clear();
    Path made = link(root.resolve("busy/two"));
    found(new Noting(asked));
    assertThat(asked).containsExactlyInAnyOrder(root, busy, made);

    asked.clear();
    Files.setPosixFilePermissions(closed.getParent(), PosixFilePermissions.fromString("rwx--x---"));
    found(new Noting(asked));
    assertThat(asked).contains(closed).doesNotContain(quiet, busy);
  }

  @Test
  void aFloodOfEventsHidesNothing() throws IOException {
    link(root.resolve("sub/deep/old"));
    found(LINKS);
    for (int i = 0; i < 600; i++) {
      Files.createFile(root.resolve("sub/" + i));
    }
    Files.move(root.resolve("sub/deep"), top.resolve("away"));
    Path made = link(root.resolve("sub/deep/new"));

    assertThat(found(LINKS)).containsExactly(made);
  }

  @Test
  void anotherDirectoryAtTheSamePathIsReadAnew() throws IOException {
    link(root.resolve("sub/old"));
    found(LINKS);
    Files.move(root.getParent(), top.resolve("away"));
    Path made = link(root.resolve("sub/new"));

    assertThat(found(LINKS)).containsExactly(made);
  }

  @Test
  void aStoppedOrInterruptedSearchLosesNoChange() throws IOException {
    Files.createDirectory(root.resolve("sub"));
    found(LINKS);
    Path made = link(root.resolve("sub/new"));
    Runnable stop =
        () -> {
          throw new CancellationException();
        };
    assertThatThrownBy(() -> tree.search(LINKS, stop)).isInstanceOf(CancellationException.class);
    Thread.currentThread().interrupt();
    assertThat(tree.search(LINKS, () -> {})).isEmpty();
    assertThat(Thread.interrupted()).isTrue();

    assertThat(found(LINKS)).containsExactly(made);
  }

  @Test
  void aTreePastTheBudgetIsLeftToAWalkAndGivesItsWatchesBack() throws IOException {
    WatchBudget two =
        new WatchBudget() {
          @Override
          int limit() {
            return 2;
          }
        };
    Path made = link(root.resolve("one/two/link"));
    assertThat(new WatchedTree(root, two).search(LINKS, () -> {})).isEmpty();

    tree = new WatchedTree(root.resolve("one"), two);
    assertThat(found(LINKS)).containsExactly(made);
  }

  @Test
  void onlyLocalFileSystemsAreWatchedAndAMountCounts() throws IOException {
    String disk = "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw";
    String volume = "2 1 8:2 / /my\\040work/node_modules rw - xfs /dev/sda2 rw";
    String share = "3 1 0:9 / /my\\040work2 rw - nfs4 host:/ rw";
    String table = String.join("\n", disk, volume, share, "");

    assertThat(MountTable.of("/my work", table)).containsExactly(disk, volume);
    for (String directory : List.of("/", "/my work2", "/my work2/sub")) {
      assertThatThrownBy(() -> MountTable.of(directory, table)).hasMessageContaining("nfs4");
    }
  }
}
