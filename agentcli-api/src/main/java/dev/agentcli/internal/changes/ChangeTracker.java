package dev.agentcli.internal.changes;

import dev.agentcli.AgentException;
import dev.agentcli.Changes;
import dev.agentcli.Event.FileChanged;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Finds one turn's changes, if the agent tracks them. One thread at a time uses it. */
public final class ChangeTracker {
  private record Begun(Git git, Snapshot snapshot) {}

  private final Settings settings;
  private final List<Path> roots;
  private final Secrets secrets;
  private @Nullable RunningProcess ownerOfFolder;
  private @Nullable Begun begun;

  /**
   * Does nothing yet.
   *
   * @param roots the directory, and then the extra ones
   */
  public ChangeTracker(Settings settings, List<Path> roots, Secrets secrets) {
    this.settings = settings;
    this.roots = roots;
    this.secrets = secrets;
  }

  /** Refuses as a turn would, if changes cannot be tracked here. */
  public static void check(Settings settings) {
    if (settings.trackChanges) {
      Git unused = new Git(settings);
    }
  }

  /** Takes the snapshot, unless an earlier start of this turn has. */
  public void begin(Runnable checkNotStopped) {
    if (!settings.trackChanges || begun != null) {
      return;
    }
    Git git = new Git(settings);
    try {
      ownerOfFolder = git.startOwnerOfFolder();
      Snapshot snapshot = new Snapshot(git, ownerOfFolder.privateFolder().orElseThrow());
      for (Path root : roots) {
        snapshot.add(root, checkNotStopped);
      }
      begun = new Begun(git, snapshot);
    } catch (IOException | UncheckedIOException e) {
      checkNotStopped.run();
      throw new AgentException("Changes cannot be tracked: " + e.getMessage(), e);
    }
  }

  /** The changes since {@link #begin}. If they cannot be found there is a warning instead. */
  public Optional<Changes> end(Consumer<String> warn) {
    // The turn may have been cancelled by an interrupt, which would fail every read.
    boolean interrupted = Thread.interrupted();
    try {
      return settings.trackChanges ? Optional.of(changes()) : Optional.empty();
    } catch (Throwable e) {
      warn.accept("The turn's changes could not be found, so they cannot be reverted: " + e);
      return Optional.empty();
    } finally {
      close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private Changes changes() throws IOException {
    if (begun == null) {
      return new TurnChanges(List.of(), "", new Revert(roots, List.of(), Set.of()));
    }
    List<Snapshot.Change> changes = begun.snapshot.compare();
    Map<String, Snapshot.Change> named = new TreeMap<>();
    changes.forEach(change -> named.put(name(change.file()), change));
    return new TurnChanges(
        named.entrySet().stream()
            .map(entry -> new Changes.File(secrets.mask(entry.getKey()), kind(entry.getValue())))
            .toList(),
        secrets.mask(UnifiedDiff.of(begun.git, begun.snapshot.newRepository(), named)),
        new Revert(
            roots,
            changes.stream()
                .map(
                    change ->
                        new Snapshot.Change(
                            change.file(), change.before(), change.after().withContent(null)))
                .toList(),
            begun.snapshot.movedIn(changes)));
  }

  private String name(Path file) {
    Path directory = roots.get(0);
    return PathText.of(file.startsWith(directory) ? directory.relativize(file) : file)
        .replace(File.separatorChar, '/');
  }

  private static FileChanged.Change kind(Snapshot.Change change) {
    if (!change.before().exists()) {
      return FileChanged.Change.ADDED;
    }
    return change.after().exists() ? FileChanged.Change.MODIFIED : FileChanged.Change.DELETED;
  }

  /** Removes the snapshot. */
  public void close() {
    if (ownerOfFolder != null) {
      ownerOfFolder.close();
    }
  }
}
