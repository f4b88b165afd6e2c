package dev.agentcli.internal.turn;

import dev.agentcli.Conversation;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.internal.concurrent.Threads;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The running turns and open conversations of a group. */
public final class GroupRegistry {
  private final Set<RunningTurn> turns = new HashSet<>();
  private final Set<Conversation> conversations = new HashSet<>();
  private boolean closed;

  synchronized void add(RunningTurn turn) {
    requireOpen();
    turns.add(turn);
  }

  synchronized void add(Conversation conversation) {
    requireOpen();
    conversations.add(conversation);
  }

  private void requireOpen() {
    if (closed) {
      throw new RequestRefusedException("The agent's turn group is closed");
    }
  }

  synchronized void remove(RunningTurn turn) {
    turns.remove(turn);
    notifyAll();
  }

  synchronized void remove(Conversation conversation) {
    conversations.remove(conversation);
  }

  public synchronized int turns() {
    return (int) turns.stream().filter(turn -> !turn.hasResult()).count();
  }

  private synchronized List<RunningTurn> runningTurns() {
    return List.copyOf(turns);
  }

  public void cancel() {
    runningTurns().forEach(RunningTurn::cancel);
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
    List<RunningTurn> running = runningTurns();
    running.forEach(RunningTurn::cancel);
    // Side by side, since each may take its grace.
    open.stream()
        .map(
            conversation ->
                CompletableFuture.runAsync(
                    conversation::close, task -> Threads.start("cleanup", task)))
        .toList()
        .forEach(CompletableFuture::join);
    running.forEach(RunningTurn::close);
  }
}
