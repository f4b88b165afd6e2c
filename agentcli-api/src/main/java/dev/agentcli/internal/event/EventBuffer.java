package dev.agentcli.internal.event;

import dev.agentcli.Event;
import dev.agentcli.Json;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The events between the pipes and one consumer. Adding never blocks. Instead the pipes wait for
 * room between reads, which slows the CLI, but only for a consumer that is still reading.
 */
final class EventBuffer {
  /** How far the CLI may get ahead of a consumer that reads. */
  private static final long AHEAD = 4 << 20;

  /** How much is kept for one that does not. */
  private static final long KEPT = 32 << 20;

  /** More than the pipes hold, so only a process that goes on writing can pass it. */
  private static final long OVERRUN = 4 << 20;

  private static final int EVENT_OVERHEAD = 512;
  private static final long SHORT_PAUSE = TimeUnit.SECONDS.toNanos(1);
  private static final long LONG_PAUSE = TimeUnit.SECONDS.toNanos(30);

  private record Entry(Event event, long weight) {}

  private final Deque<Entry> entries = new ArrayDeque<>();
  private final boolean readToTheEnd;
  private final long longestPause;
  private long lastTaken = System.nanoTime();
  private boolean taken;
  private boolean awaited;
  private boolean lifted;
  private boolean closed;
  private long weight;
  private long readSinceLifted;
  private long dropped;
  private int openBatches;
  private int waitingPipes;

  /**
   * An empty buffer.
   *
   * @param readToTheEnd whether the consumer is a thread of ours. A user's loop may have been left.
   * @param timeout the turn's, of which such a loop may use up only a part
   */
  EventBuffer(boolean readToTheEnd, Duration timeout) {
    this.readToTheEnd = readToTheEnd;
    longestPause = Math.min(LONG_PAUSE, timeout.toNanos() / 4);
  }

  synchronized void add(Event event, long bytes) {
    entries.add(new Entry(event, bytes + EVENT_OVERHEAD));
    weight += bytes + EVENT_OVERHEAD;
    if (openBatches == 0) {
      notifyAll();
    }
  }

  /** The consumer is woken once for a batch, since waking costs more than decoding a record. */
  synchronized void countBatch(int change) {
    openBatches += change;
    if (change < 0 && !entries.isEmpty()) {
      notifyAll();
    }
  }

  /** Holds a pipe back while the consumer is behind and reads, and else drops what is too old. */
  synchronized void awaitRoom(int bytesRead) throws InterruptedException {
    readSinceLifted += lifted ? bytesRead : 0;
    while (weight > AHEAD && !lifted && nanosToWait() > 0) {
      waitingPipes++;
      try {
        TimeUnit.NANOSECONDS.timedWait(this, nanosToWait());
      } finally {
        waitingPipes--;
      }
    }
    while (weight > KEPT && (!lifted || readSinceLifted > OVERRUN)) {
      weight -= entries.remove().weight;
      dropped++;
    }
  }

  private long nanosToWait() {
    if (readToTheEnd) {
      return LONG_PAUSE;
    } else if (awaited) {
      // However long ago it last took an event, the consumer is there for this one.
      return SHORT_PAUSE;
    }
    long pause;
    if (weight > KEPT) {
      pause = taken ? longestPause : SHORT_PAUSE;
    } else {
      pause = taken ? SHORT_PAUSE : 0;
    }
    return Math.min(pause, longestPause) - (System.nanoTime() - lastTaken);
  }

  /** Lifts back-pressure while a process ends, or restores it. */
  synchronized void lift(boolean lift) {
    if (lifted != lift) {
      lifted = lift;
      readSinceLifted = 0;
      notifyAll();
    }
  }

  synchronized void close() {
    closed = true;
    notifyAll();
  }

  /** The next event, or null at the end of the turn. */
  synchronized @Nullable Event take() throws InterruptedException {
    taken = true;
    while (entries.isEmpty() && dropped == 0 && !closed) {
      awaited = true;
      try {
        wait();
      } finally {
        awaited = false;
      }
    }
    lastTaken = System.nanoTime();
    if (dropped > 0) {
      String message =
          "%d events were discarded, since more than %d MiB were unread"
              .formatted(dropped, KEPT >> 20);
      dropped = 0;
      return new Event.Warning(message, Json.MISSING);
    }
    Entry entry = entries.poll();
    if (entry == null) {
      return null;
    }
    weight -= entry.weight;
    if (waitingPipes > 0 && weight <= AHEAD) {
      notifyAll();
    }
    return entry.event;
  }
}
