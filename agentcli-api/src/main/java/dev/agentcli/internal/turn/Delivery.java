package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.concurrent.Alarm;
import dev.agentcli.internal.concurrent.Threads;
import dev.agentcli.internal.event.EventBuffer;
import dev.agentcli.internal.event.EventIterator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a turn's events to its listener and its observers, each on a thread of its own, and holds
 * the result back until they are done.
 */
final class Delivery {
  private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);
  private static final Duration GRACE = Duration.ofSeconds(2);

  final EventBuffer events;

  /** Completes after the clean-up. */
  final CompletableFuture<TurnResult> ended = new CompletableFuture<>();

  /** Completes once the listener and the observers are done too. */
  final CompletableFuture<TurnResult> delivered = new CompletableFuture<>();

  /** Completes once what was waiting on {@link #delivered} has run. */
  final CompletableFuture<Void> published = new CompletableFuture<>();

  private final AgentState agent;
  private final @Nullable EventBuffer observed;
  private final @Nullable Consumer<? super Event> listener;
  private final AtomicBoolean consumed = new AtomicBoolean();
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** The turn's end, the start of delivery, and each thread. */
  private final AtomicInteger awaited = new AtomicInteger(2);

  private final Alarm patience = new Alarm();
  private volatile @Nullable Throwable thrownByListener;

  Delivery(AgentState agent, @Nullable Consumer<? super Event> listener) {
    this.agent = agent;
    this.listener = listener;
    observed = agent.settings().observers.isEmpty() ? null : new EventBuffer(null);
    events = new EventBuffer(observed);
    consumed.set(listener != null);
  }

  /** Called on the caller's thread, once the turn has started. */
  void start(Turn turn) {
    if (listener != null) {
      events.consumedBy(startThread("listener", () -> listen(requireNonNull(listener), turn)));
    }
    if (observed != null) {
      List<TurnObserver.Observation> observations = new ArrayList<>();
      threads.add(Thread.currentThread());
      agent
          .settings()
          .observers
          .forEach(
              observer ->
                  quietly(
                      () ->
                          observations.add(requireNonNull(observer.started(agent.agent(), turn)))));
      threads.remove(Thread.currentThread());
      startThread("observer", () -> observe(requireNonNull(observed), observations));
    }
    arrive();
  }

  private Thread startThread(String name, Runnable task) {
    awaited.incrementAndGet();
    Thread thread =
        Threads.create(
            name,
            () -> {
              task.run();
              arrive();
            });
    threads.add(thread);
    thread.start();
    return thread;
  }

  private void listen(Consumer<? super Event> consumer, Turn turn) {
    try {
      new EventIterator(events, turn::cancel).forEachRemaining(consumer);
    } catch (RuntimeException | Error e) {
      thrownByListener = e;
      turn.cancel();
    }
  }

  private void observe(EventBuffer buffer, List<TurnObserver.Observation> observations) {
    new EventIterator(buffer, () -> {})
        .forEachRemaining(
            event -> observations.forEach(observation -> quietly(() -> observation.event(event))));
    observations.forEach(observation -> quietly(() -> observation.ended(ended.join())));
  }

  private static void quietly(Runnable observer) {
    try {
      observer.run();
    } catch (RuntimeException | Error e) {
      LOG.warn("A turn observer threw", e);
    }
  }

  Iterator<Event> iterator(Runnable cancel) {
    if (consumed.getAndSet(true)) {
      throw new IllegalStateException("A turn's events have one consumer, and this turn has it");
    }
    events.consumedBy(Thread.currentThread());
    return new EventIterator(events, cancel);
  }

  void end(TurnResult result) {
    ended.complete(result);
    events.close();
    arrive();
  }

  /** For a turn that was refused: whoever waits for it in a group goes on. */
  void refuse(Throwable cause) {
    ended.completeExceptionally(cause);
    delivered.completeExceptionally(cause);
  }

  /** A listener that is stuck must not make a cancelled or late turn wait for ever. */
  @SuppressWarnings("FutureReturnValueIgnored") // It only sets an alarm.
  void losePatience() {
    ended.thenRun(() -> patience.set(GRACE, () -> Threads.start("result", this::publish)));
  }

  private void arrive() {
    if (awaited.decrementAndGet() == 0) {
      publish();
    }
  }

  private void publish() {
    patience.close();
    Throwable thrown = thrownByListener;
    if (thrown == null) {
      delivered.complete(ended.join());
    } else {
      delivered.completeExceptionally(thrown);
    }
    published.complete(null);
  }

  /** Waits for the result. An interrupt cancels the turn, and is restored. */
  CompletableFuture<TurnResult> await(Runnable cancel) {
    // A listener or an observer cannot wait for itself.
    CompletableFuture<TurnResult> end =
        threads.contains(Thread.currentThread()) ? ended : delivered;
    boolean interrupted = false;
    events.awaitingResult(true);
    while (!end.isDone()) {
      try {
        end.get();
      } catch (InterruptedException e) {
        interrupted = true;
        cancel.run();
      } catch (ExecutionException e) {
        break;
      }
    }
    events.awaitingResult(false);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return end;
  }
}
