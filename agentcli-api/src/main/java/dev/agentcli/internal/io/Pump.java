package dev.agentcli.internal.io;

import dev.agentcli.internal.concurrent.Scheduler;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one pipe to its end on a thread of its own. */
public final class Pump {
  /** Takes the bytes as they come. */
  public interface Sink {
    void bytes(byte[] bytes, int count) throws InterruptedException;

    default void end() throws InterruptedException {}
  }

  private static final Logger LOG = LoggerFactory.getLogger(Pump.class);
  private static final Duration LONGEST_DRAIN = Duration.ofSeconds(30);
  private static final Duration SILENT_HOLDER = Duration.ofSeconds(2);

  /** The buffer grows only if reads fill it, since an idle process keeps it. */
  private static final int SMALL_READ = 4 << 10;

  private static final int WHOLE_PIPE = 64 << 10;

  private final String name;
  private final Supplier<InputStream> pipe;
  private final Scheduler scheduler;
  private volatile CountDownLatch done = new CountDownLatch(0);
  private volatile boolean reading;
  private volatile long lastActive;

  Pump(String name, Supplier<InputStream> pipe, Scheduler scheduler) {
    this.name = name;
    this.pipe = pipe;
    this.scheduler = scheduler;
    lastActive = scheduler.nanoTime();
  }

  void start(Sink sink, Consumer<Throwable> onFailure) {
    CountDownLatch running = new CountDownLatch(1);
    scheduler.execute(
        name,
        () -> {
          try {
            read(pipe.get(), sink);
            sink.end();
          } catch (Throwable e) {
            onFailure.accept(e);
          } finally {
            running.countDown();
          }
        });
    done = running;
  }

  private void read(InputStream from, Sink sink) throws InterruptedException {
    byte[] chunk = new byte[SMALL_READ];
    try {
      while (true) {
        lastActive = scheduler.nanoTime();
        reading = true;
        int count = from.read(chunk);
        reading = false;
        if (count < 0) {
          return;
        }
        sink.bytes(chunk, count);
        if (count == chunk.length && count < WHOLE_PIPE) {
          chunk = new byte[2 * count];
        }
      }
    } catch (IOException e) {
      reading = false;
      LOG.debug("A pipe was closed while it was read: {}", e.toString());
    }
  }

  /** How long the pipe has been silent. */
  long silentNanos() {
    return reading || done.getCount() == 0 ? scheduler.nanoTime() - lastActive : 0;
  }

  /** Waits, within a bound, for the end of each pipe. An interrupt is kept for later. */
  static void await(List<Pump> pumps, boolean orSilence) {
    Scheduler clock = pumps.get(0).scheduler;
    long start = clock.nanoTime();
    boolean interrupted = false;
    for (Pump pump : pumps) {
      boolean over = false;
      while (!over) {
        try {
          boolean ended = pump.done.await(50, TimeUnit.MILLISECONDS);
          long waited = clock.nanoTime() - start;
          boolean silent = Math.min(waited, pump.silentNanos()) > SILENT_HOLDER.toNanos();
          over = ended || waited > LONGEST_DRAIN.toNanos() || (orSilence && silent);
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
