package dev.agentcli.internal.turn;

import dev.agentcli.Json;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.ProcessLauncher;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** Loads the launcher and Jackson on another thread, while a JVM's first turn is planned. */
final class WarmUp implements Runnable, AutoCloseable {
  private static final AtomicBoolean FIRST = new AtomicBoolean(true);

  private final ProcessLauncher launcher;
  private final Semaphore prepared = new Semaphore(0);

  private WarmUp(ProcessLauncher launcher) {
    this.launcher = launcher;
  }

  static WarmUp of(ProcessLauncher launcher) {
    WarmUp warmUp = new WarmUp(launcher);
    if (!FIRST.getAndSet(false) || !Scheduler.system().tryStart("warm-up", warmUp)) {
      warmUp.prepared.release();
    }
    return warmUp;
  }

  @Override
  public void run() {
    try {
      launcher.prepare();
    } catch (Throwable e) {
      LoggerFactory.getLogger(WarmUp.class).debug("The launcher could not be prepared", e);
    } finally {
      prepared.release();
    }
    Json.parse(Json.object("a", 1).toString());
  }

  /** A program that exits at a refusal would otherwise leave JNA's library half unpacked. */
  @Override
  public void close() {
    prepared.acquireUninterruptibly();
  }
}
