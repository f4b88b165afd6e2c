package dev.agentcli.process;

import dev.agentcli.process.os.Background;
import dev.agentcli.process.os.Deadline;
import dev.agentcli.process.os.Invocation;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.os.PrivateFolder;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The runs that are not yet clean. While there is one, the JVM's end is guarded against. */
final class Runs {
  private static final Duration SHUTDOWN_GRACE = Duration.ofSeconds(1);

  private final Platform platform;
  private final Set<ContainedProcess> stoppedAtShutdown = ConcurrentHashMap.newKeySet();
  private final Thread shutdownHook = Background.thread("shutdown", this::stopAll);
  private boolean active;
  private boolean hooked;
  private int count;
  private @Nullable Future<?> retirement;

  Runs(Platform platform) {
    this.platform = platform;
  }

  RunningProcess launch(Command command) throws IOException {
    PrivateFolder folder = null;
    ContainedProcess process = null;
    enter();
    try {
      guard();
      folder = PrivateFolder.create(command, platform.watchdog().folderPrefix());
      Invocation invocation = Invocation.of(command, folder);
      // The system has one error for a missing program and a missing directory.
      if (!Files.isDirectory(invocation.directory())) {
        throw invocation.failure(PathText.of(invocation.directory()) + " is not a directory");
      }
      process = new ContainedProcess(platform.start(invocation), folder, this::ended);
      if (command.stopsAtShutdown()) {
        stoppedAtShutdown.add(process);
      }
      return process;
    } finally {
      if (process == null) {
        if (folder != null) {
          folder.remove();
        }
        leave();
      }
    }
  }

  private void ended(ContainedProcess process) {
    stoppedAtShutdown.remove(process);
    leave();
  }

  private synchronized void enter() {
    if (!active) {
      Background.acquire();
      active = true;
    }
    count++;
  }

  private synchronized void guard() {
    platform.watchdog().ensureRunning();
    setHook(true);
  }

  private synchronized void leave() {
    if (--count == 0) {
      if (retirement != null) {
        retirement.cancel(false);
      }
      retirement = Background.after(Background.IDLE, this::retire);
    }
  }

  private synchronized void retire() {
    if (count == 0 && active) {
      platform.watchdog().dismiss();
      setHook(false);
      active = false;
      Background.release();
    }
  }

  private void setHook(boolean wanted) {
    try {
      if (wanted && !hooked) {
        Runtime.getRuntime().addShutdownHook(shutdownHook);
      } else if (!wanted && hooked) {
        Runtime.getRuntime().removeShutdownHook(shutdownHook);
      }
      hooked = wanted;
    } catch (IllegalStateException shuttingDown) {
      // A run that another hook starts ends as it would if the JVM were killed.
    }
  }

  private void stopAll() {
    List<ContainedProcess> all = List.copyOf(stoppedAtShutdown);
    all.forEach(ContainedProcess::ask);
    Deadline grace = Deadline.after(SHUTDOWN_GRACE);
    all.forEach(process -> process.stop(grace.remaining()));
    retire();
  }
}
