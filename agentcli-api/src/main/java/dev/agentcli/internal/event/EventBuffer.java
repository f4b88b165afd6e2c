package dev.agentcli.internal.event;

import dev.agentcli.Event;
import dev.agentcli.Json;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The events between the pipes and their one consumer. Adding never blocks. Instead the readers
 * wait for room between reads, which slows the CLI.
 */
public final class EventBuffer {
  private static final long LIMIT = 4 << 20;

  /** More than the pipes hold, so only a process that goes on writing can pass it. */
  private static final long OVERRUN = 4 << 20;

  private static final int EVENT_OVERHEAD = 256;

  private record Entry(Event event, long weight) {}

  private final Deque<Entry> entries = new ArrayDeque<>();
  private final Set<Thread> awaitingResult = new HashSet<>();
  private @Nullable Thread consumer;
  private boolean futureTaken;
  private boolean lifted;
  private boolean closed;
  private long weight;
  private long readSinceLifted;
  private long discarded;
  private long overflowed;
  private int openBatches;
  private int blockedReaders;
  private long lastBlocked = System.nanoTime();

  /** A second buffer that gets the same events, for an observer. */
  private final @Nullable EventBuffer tap;

  public EventBuffer(@Nullable EventBuffer tap) {
    this.tap = tap;
  }

  public void add(Event event, long bytes) {
    if (tap != null) {
      tap.add(event, bytes);
    }
    enqueue(event, bytes);
  }

  private synchronized void enqueue(Event event, long bytes) {
    if (readSinceLifted > OVERRUN && weight > LIMIT) {
      overflowed++;
      return;
    }
    entries.add(new Entry(event, bytes + EVENT_OVERHEAD));
    weight += bytes + EVENT_OVERHEAD;
    if (openBatches == 0) {
      notifyAll();
    }
  }

  /**
   * Runs a task that adds events and does not wait for the consumer, and wakes the consumer once at
   * its end. Waking a thread costs more than decoding a record.
   */
  public void batch(Runnable task) {
    countBatch(1);
    try {
      task.run();
    } finally {
      countBatch(-1);
    }
  }

  private synchronized void countBatch(int change) {
    if (tap != null) {
      tap.countBatch(change);
    }
    openBatches += change;
    if (change < 0 && !entries.isEmpty()) {
      notifyAll();
    }
  }

  /** Holds a reader back while the buffer is full and someone may yet read it. */
  public void awaitRoom(int bytesRead) throws InterruptedException {
    awaitOwnRoom(bytesRead);
    if (tap != null) {
      tap.awaitRoom(bytesRead);
    }
  }

  private synchronized void awaitOwnRoom(int bytesRead) throws InterruptedException {
    readSinceLifted += lifted ? bytesRead : 0;
    while (weight > LIMIT && !lifted) {
      if (isAbandoned()) {
        discarded += entries.size();
        entries.clear();
        weight = 0;
        return;
      }
      blockedReaders++;
      try {
        // A consumer's thread can die without telling anyone.
        wait(1000);
      } finally {
        blockedReaders--;
        lastBlocked = System.nanoTime();
      }
    }
  }

  private boolean isAbandoned() {
    boolean resultWanted = futureTaken || !awaitingResult.isEmpty();
    return resultWanted
        && (consumer == null || !consumer.isAlive() || awaitingResult.contains(consumer));
  }

  /** How long it is since the host last held the CLI back. */
  public synchronized long nanosSinceBlocked() {
    long own = blockedReaders > 0 ? 0 : System.nanoTime() - lastBlocked;
    return tap == null ? own : Math.min(own, tap.nanosSinceBlocked());
  }

  /** Lifts back-pressure while a process ends, or restores it for the next. */
  public synchronized void lift(boolean lift) {
    if (tap != null) {
      tap.lift(lift);
    }
    lifted = lift;
    readSinceLifted = 0;
    notifyAll();
  }

  /** How many events a process lost by flooding a full buffer as it ended. Resets the count. */
  public synchronized long takeOverflow() {
    long count = Math.max(overflowed, tap == null ? 0 : tap.takeOverflow());
    overflowed = 0;
    readSinceLifted = 0;
    return count;
  }

  public synchronized void consumedBy(Thread thread) {
    consumer = thread;
  }

  public synchronized void futureTaken() {
    futureTaken = true;
    notifyAll();
  }

  /** Says that this thread begins or stops waiting for the result, and so reads no events. */
  public synchronized void awaitingResult(boolean waiting) {
    if (waiting) {
      awaitingResult.add(Thread.currentThread());
      notifyAll();
    } else {
      awaitingResult.remove(Thread.currentThread());
    }
  }

  public synchronized void close() {
    if (tap != null) {
      tap.close();
    }
    closed = true;
    notifyAll();
  }

  /** The next event, or null at the end of the turn. */
  synchronized @Nullable Event take() throws InterruptedException {
    consumer = Thread.currentThread();
    while (entries.isEmpty() && discarded == 0 && !closed) {
      wait();
    }
    if (discarded > 0) {
      String message = discarded + " events were discarded, since only the result was waited for";
      discarded = 0;
      return new Event.Warning(message, Json.MISSING);
    }
    Entry entry = entries.poll();
    if (entry == null) {
      return null;
    }
    weight -= entry.weight;
    if (blockedReaders > 0 && weight <= LIMIT) {
      notifyAll();
    }
    return entry.event;
  }
}
