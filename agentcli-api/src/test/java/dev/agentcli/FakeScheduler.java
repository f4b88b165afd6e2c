package dev.agentcli;

import dev.agentcli.internal.concurrent.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A clock that moves only when told, and real threads that can be refused. */
final class FakeScheduler implements Scheduler {
  private record Entry(long due, Runnable task, Object identity) {}

  volatile BooleanSupplier refusesThread = () -> false;
  volatile Consumer<String> whenStarting = name -> {};
  private final List<Entry> timers = new CopyOnWriteArrayList<>();
  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private volatile long now;

  @Override
  public long nanoTime() {
    return now;
  }

  @Override
  public Timer after(Duration delay, Runnable task) {
    Entry entry = new Entry(now + delay.toNanos(), task, new Object());
    timers.add(entry);
    return () -> timers.remove(entry);
  }

  @Override
  public boolean tryStart(String name, Runnable task) {
    if (refusesThread.getAsBoolean()) {
      return false;
    }
    whenStarting.accept(name);
    run(task);
    return true;
  }

  /** Runs the task on a thread that {@link #settle} waits for. */
  void run(Runnable task) {
    Thread thread = new Thread(task, "agentcli-test");
    thread.setDaemon(true);
    thread.start();
    threads.add(thread);
  }

  /** Moves the clock, and runs the timers that fall due on this thread. */
  void advance(Duration time) {
    long end = now + time.toNanos();
    for (Optional<Entry> next = first(end); next.isPresent(); next = first(end)) {
      now = Math.max(now, next.get().due);
      if (timers.remove(next.get())) {
        next.get().task.run();
      }
    }
    now = end;
  }

  private Optional<Entry> first(long end) {
    return timers.stream()
        .filter(entry -> entry.due <= end)
        .min(Comparator.comparingLong(Entry::due));
  }

  /** Moves the clock in steps, with the threads catching up in between. */
  void advanceUntil(BooleanSupplier condition) {
    for (settle(); !condition.getAsBoolean(); settle()) {
      if (Thread.currentThread().isInterrupted()) {
        throw new AssertionError("The condition did not come");
      }
      advance(Duration.ofMillis(250));
    }
  }

  /** Waits until no thread is running. One that has just been woken may be missed. */
  void settle() {
    do {
      LockSupport.parkNanos(20_000);
    } while (threads.stream().anyMatch(thread -> thread.getState() == Thread.State.RUNNABLE));
  }

  boolean isIdle() {
    return timers.isEmpty() && threads.stream().noneMatch(Thread::isAlive);
  }
}
