package dev.agentcli.process.sandbox;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.process.os.Disk;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Sandbox;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the read-only paths fit for a mount, for the time of one command. One that is absent gets
 * an empty folder. A link cannot be mounted on, so its target is, and the link is put back if
 * changed.
 */
final class Guards {
  private static final Logger LOG = LoggerFactory.getLogger(Guards.class);

  private final Disk disk;
  private final Sandbox.Policy policy;
  private final List<Path> readOnly = new ArrayList<>();
  private final Deque<Path> placeholders = new ArrayDeque<>();
  private final Map<Path, Path> links = new HashMap<>();

  Guards(Disk disk, Sandbox.Policy policy) {
    this.disk = disk;
    this.policy = policy;
  }

  void prepare() throws IOException {
    if (policy.writable()) {
      for (Path path : Paths.outermost(policy.readOnly())) {
        prepare(path, 0);
      }
    }
  }

  private void prepare(Path path, int hops) throws IOException {
    Path step = path.getRoot();
    for (Path name : path) {
      step = step.resolve(name);
      if (disk.isLink(step)) {
        Path target = disk.readLink(step);
        if (isWritable(step)) {
          links.put(step, target);
        }
        if (hops < 8) {
          prepare(step.resolveSibling(target).resolve(step.relativize(path)).normalize(), hops + 1);
        }
        return;
      } else if (disk.kind(step).isEmpty()) {
        // Where the JVM cannot make it, the command cannot either, unless it changes a mode.
        if (!isWritable(step) || !disk.isWritable(step.resolveSibling(""))) {
          step = step.resolveSibling("");
          break;
        }
        disk.createDirectory(step);
        placeholders.push(step);
      } else if (!disk.isDirectory(step)) {
        break;
      }
    }
    if (isWritable(step)) {
      readOnly.add(step);
    }
  }

  private boolean isWritable(Path path) {
    return Paths.isUnder(path, policy.directories());
  }

  /** Real paths that exist. */
  List<Path> readOnly() {
    return readOnly;
  }

  /** The watchdog removes the folders that this file names, if the JVM dies. */
  void tellWatchdog(Command.Builder command) {
    List<String> lines =
        placeholders.stream().map(PathText::exact).filter(line -> !line.contains("\n")).toList();
    if (!lines.isEmpty()) {
      command.privateFile("placeholders", String.join("\n", lines) + "\n");
    }
  }

  synchronized void undo() {
    links.forEach(this::restore);
    links.clear();
    for (Path made = placeholders.poll(); made != null; made = placeholders.poll()) {
      try {
        disk.machine().delete(made);
      } catch (IOException filled) {
        // A folder above a guarded path, such as .github, may now hold the command's files.
      }
    }
  }

  private void restore(Path link, Path target) {
    try {
      Path folder = link.resolveSibling("");
      if (!(disk.isLink(link) && disk.readLink(link).equals(target))
          && disk.real(List.of(folder)).contains(folder)) {
        if (disk.kind(link).isPresent()) {
          Path aside = folder.resolve("rejected-" + UUID.randomUUID());
          disk.createDirectory(aside);
          disk.move(link, aside.resolve("content"));
        }
        disk.createLink(link, target);
      }
    } catch (IOException e) {
      LOG.warn("Could not put back the link {}", link, e);
    }
  }

  /** The process, with the guards undone once it is gone. Removing one sooner would lift it. */
  RunningProcess around(RunningProcess process) {
    return new RunningProcess() {
      @Override
      public long pid() {
        return process.pid();
      }

      @Override
      public OutputStream stdin() {
        return process.stdin();
      }

      @Override
      public InputStream stdout() {
        return process.stdout();
      }

      @Override
      public InputStream stderr() {
        return process.stderr();
      }

      @Override
      public CompletableFuture<ExitStatus> onExit() {
        return process.onExit();
      }

      @Override
      public Cleanup stop(Duration grace) {
        Cleanup cleanup = process.stop(grace);
        if (cleanup.isClean()) {
          undo();
        }
        return cleanup;
      }

      @Override
      public void close() {
        stop(Duration.ZERO);
        process.close();
      }
    };
  }
}
