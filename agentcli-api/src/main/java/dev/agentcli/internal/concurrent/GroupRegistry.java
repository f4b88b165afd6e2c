package dev.agentcli.internal.concurrent;

import dev.agentcli.Conversation;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Turn;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The running turns and open conversations of a group. */
public final class GroupRegistry {
  private final Map<Turn, BooleanSupplier> turns = new HashMap<>();
  private final Set<Conversation> conversations = new HashSet<>();
  private boolean closed;

  public synchronized void add(Turn turn, BooleanSupplier hasResult) {
    requireOpen();
    turns.put(turn, hasResult);
  }

  public synchronized void add(Conversation conversation) {
    requireOpen();
    conversations.add(conversation);
  }

  private void requireOpen() {
    if (closed) {
      throw new RequestRefusedException("The agent's turn group is closed");
    }
  }

  public synchronized void remove(Turn turn) {
    turns.remove(turn);
    notifyAll();
  }

  public synchronized void remove(Conversation conversation) {
    conversations.remove(conversation);
  }

  public synchronized int turns() {
    return (int) turns.values().stream().filter(hasResult -> !hasResult.getAsBoolean()).count();
  }

  private synchronized List<Turn> runningTurns() {
    return List.copyOf(turns.keySet());
  }

  public void cancel() {
    runningTurns().forEach(Turn::cancel);
  }

  public synchronized boolean awaitIdle(Duration limit) throws InterruptedException {
    long start = System.nanoTime();
    for (long left = TimeUnit.NANOSECONDS.convert(limit);
        !turns.isEmpty() && left > 0;
        left = TimeUnit.NANOSECONDS.convert(limit) - (System.nanoTime() - start)) {
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    return turns() == 0;
  }

  public void close() {
    List<Conversation> open;
    synchronized (this) {
      closed = true;
      open = List.copyOf(conversations);
    }
    List<Turn> running = runningTurns();
    running.forEach(Turn::cancel);
    // Side by side, since each may take its grace.
    open.stream()
        .map(
            conversation ->
                CompletableFuture.runAsync(
                    conversation::close, task -> Scheduler.system().execute("cleanup", task)))
        .toList()
        .forEach(CompletableFuture::join);
    running.forEach(Turn::close);
  }
}
