package dev.agentcli.internal.io;

import dev.agentcli.Cleanup;
import dev.agentcli.internal.concurrent.Threads;
import dev.agentcli.spi.RunningProcess;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one pipe to its end on a thread of its own. */
public final class Pump {
  /** Takes the bytes as they come. */
  public interface Sink {
    void bytes(byte[] bytes, int count) throws InterruptedException;

    default void end() {}
  }

  private static final Logger LOG = LoggerFactory.getLogger(Pump.class);
  private static final Duration LONGEST_DRAIN = Duration.ofSeconds(30);
  private static final Duration SILENT_HOLDER = Duration.ofSeconds(2);

  private final CountDownLatch done = new CountDownLatch(1);
  private volatile boolean reading;
  private volatile long lastActive = System.nanoTime();

  public void start(String name, InputStream pipe, Sink sink, Consumer<Throwable> onFailure) {
    Threads.start(
        name,
        () -> {
          try {
            read(pipe, sink);
            sink.end();
          } catch (InterruptedException | RuntimeException | Error e) {
            onFailure.accept(e);
          } finally {
            done.countDown();
          }
        });
  }

  private void read(InputStream pipe, Sink sink) throws InterruptedException {
    byte[] chunk = new byte[32 << 10];
    try {
      while (true) {
        lastActive = System.nanoTime();
        reading = true;
        int count = pipe.read(chunk);
        reading = false;
        if (count < 0) {
          return;
        }
        sink.bytes(chunk, count);
      }
    } catch (IOException e) {
      reading = false;
      LOG.debug("A pipe was closed while it was read: {}", e.toString());
    }
  }

  /** How long the pipe has been silent. */
  public long silentNanos() {
    return reading || done.getCount() == 0 ? System.nanoTime() - lastActive : 0;
  }

  /**
   * Reads what the stopped process left in its pipes, and closes it. Unless the kernel confirmed
   * the clean-up, a survivor may hold a pipe open for ever, so silence ends the wait too.
   */
  public static void drain(RunningProcess process, Cleanup cleanup, List<Pump> pumps) {
    boolean sure = cleanup.evidence() == Cleanup.Evidence.CONFIRMED;
    await(pumps, LONGEST_DRAIN, !sure);
    process.close();
    // A reader that was just freed may still hold a last line.
    await(pumps, SILENT_HOLDER, true);
  }

  private static void await(List<Pump> pumps, Duration limit, boolean untilSilent) {
    long start = System.nanoTime();
    boolean interrupted = false;
    for (Pump pump : pumps) {
      boolean over = false;
      while (!over) {
        try {
          boolean ended = pump.done.await(50, TimeUnit.MILLISECONDS);
          long waited = System.nanoTime() - start;
          boolean silent = Math.min(waited, pump.silentNanos()) > SILENT_HOLDER.toNanos();
          over = ended || waited > limit.toNanos() || (untilSilent && silent);
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
