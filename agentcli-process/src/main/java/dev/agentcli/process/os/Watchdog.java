package dev.agentcli.process.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A process that outlives the JVM and cleans up. It learns of that death when its input ends. */
public final class Watchdog {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

  private final Path folderPrefix;
  private final Spawner spawner;
  private final Invocation invocation;
  private @Nullable Child child;
  private String told = "";
  private boolean warned;

  /** The function gives the program that removes every folder whose path has the given start. */
  public Watchdog(String host, Spawner spawner, Function<Path, Invocation> program) {
    this.spawner = spawner;
    folderPrefix = Path.of(System.getProperty("java.io.tmpdir"), folderName(host)).toAbsolutePath();
    invocation = program.apply(folderPrefix);
  }

  /** How the name of each private folder of this JVM starts. */
  public static String folderName(String host) {
    return "agentcli-" + host + "-";
  }

  public Path folderPrefix() {
    return folderPrefix;
  }

  public synchronized void ensureRunning() {
    if (child != null && child.poll().isEmpty()) {
      return;
    }
    dismiss();
    try {
      Child started = spawner.spawn(invocation);
      started.pipes().stdout().close();
      started.pipes().stderr().close();
      child = started;
    } catch (IOException e) {
      if (!warned) {
        LOG.warn("No watchdog: files and processes may be left if this JVM is killed", e);
      }
      warned = true;
    }
  }

  /** Replaces its list of processes to kill. Called by one thread. */
  public void tell(String line) {
    Child listener;
    synchronized (this) {
      listener = told.equals(line) ? null : child;
      told = line;
    }
    try {
      if (listener != null) {
        listener.pipes().stdin().output().write((line + "\n").getBytes(UTF_8));
      }
    } catch (IOException e) {
      LOG.debug("The watchdog has ended; the next launch starts another", e);
    }
  }

  public synchronized void dismiss() {
    if (child != null) {
      child.discard();
    }
    child = null;
    told = "";
  }
}
