package dev.agentcli.internal.concurrent;

import dev.agentcli.AgentException;
import java.time.Duration;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Named daemon threads that end with their task, and a timer thread that ends when idle. The JDK's
 * scheduled executor would keep a task for which it could not make a thread, and never run it.
 */
final class SystemScheduler implements Scheduler {
  static final Scheduler INSTANCE = new SystemScheduler();

  private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(1);

  private record Entry(long due, long number, Runnable task) implements Comparable<Entry> {
    @Override
    public int compareTo(Entry other) {
      return due != other.due ? Long.signum(due - other.due) : Long.compare(number, other.number);
    }
  }

  private final NavigableSet<Entry> pending = new TreeSet<>();
  private long count;
  private boolean running;

  @Override
  public long nanoTime() {
    return System.nanoTime();
  }

  @Override
  public boolean tryStart(String name, Runnable task) {
    try {
      Thread thread = new Thread(task, "agentcli-" + name);
      thread.setDaemon(true);
      thread.start();
      return true;
    } catch (OutOfMemoryError atTheLimit) {
      return false;
    }
  }

  @Override
  public synchronized Timer after(Duration delay, Runnable task) {
    running = running || tryStart("timer", this::runTimers);
    if (!running) {
      throw new AgentException(
          "No thread can be made. Raise the limit, or run fewer turns at once");
    }
    long nanos = Math.min(TimeUnit.NANOSECONDS.convert(delay), Long.MAX_VALUE / 2);
    Entry entry = new Entry(nanoTime() + nanos, count++, task);
    pending.add(entry);
    if (pending.first().number == entry.number) {
      notifyAll();
    }
    return () -> cancel(entry);
  }

  private synchronized void cancel(Entry entry) {
    if (pending.remove(entry) && pending.isEmpty()) {
      notifyAll();
    }
  }

  private void runTimers() {
    for (Runnable task = next(); task != null; task = next()) {
      try {
        task.run();
      } catch (Throwable e) {
        // Every other turn's deadline depends on this thread.
        Thread self = Thread.currentThread();
        self.getUncaughtExceptionHandler().uncaughtException(self, e);
      }
    }
  }

  private synchronized @Nullable Runnable next() {
    boolean idled = false;
    while (!(idled && pending.isEmpty())) {
      idled = pending.isEmpty();
      long left = idled ? IDLE_NANOS : pending.first().due - nanoTime();
      if (left <= 0) {
        Entry due = pending.first();
        pending.remove(due);
        return due.task;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        idled = false;
      }
    }
    running = false;
    return null;
  }
}
