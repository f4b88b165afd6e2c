package dev.agentcli.internal.event;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Turn;
import dev.agentcli.TurnObserver;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a turn's events to its listener and its observers, each on a thread of its own, and holds
 * the result back until they are done.
 */
public final class Delivery {
  private static final Logger LOG = LoggerFactory.getLogger(Delivery.class);
  private static final Duration GRACE = Duration.ofSeconds(2);

  /** Completes after the clean-up. */
  private final CompletableFuture<TurnResult> ended = new CompletableFuture<>();

  /** Completes once the listener and the observers are done too. */
  private final CompletableFuture<TurnResult> delivered = new CompletableFuture<>();

  /** Completes once what was waiting on {@link #delivered} has run. */
  private final CompletableFuture<Void> published = new CompletableFuture<>();

  /** Completes once the observers know of the turn, which the CLI does not wait for. */
  private final CompletableFuture<List<TurnObserver.Observation>> observing =
      new CompletableFuture<>();

  private final Scheduler scheduler;
  private final List<TurnObserver> observers;
  private final @Nullable Consumer<? super Event> listener;
  private final Runnable cancel;
  private final EventBuffer events;
  private final EventBuffer observed;
  private final EventSink sink;
  private final AtomicBoolean consumed = new AtomicBoolean();
  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

  /** The turn's end, the start of delivery, and each thread. */
  private final AtomicInteger awaited = new AtomicInteger(2);

  private volatile @Nullable Throwable thrownByListener;

  public Delivery(
      Settings settings,
      List<TurnObserver> observers,
      @Nullable Consumer<? super Event> listener,
      Runnable cancel) {
    this.listener = listener;
    this.cancel = cancel;
    scheduler = settings.scheduler;
    this.observers = observers;
    events = new EventBuffer(listener != null, settings.timeout);
    observed = new EventBuffer(true, settings.timeout);
    sink = new EventSink(observers.isEmpty() ? List.of(events) : List.of(events, observed));
    consumed.set(listener != null);
  }

  public EventSink sink() {
    return sink;
  }

  /** Called on the caller's thread, once the turn has started. */
  public void start(Agent agent, Turn turn) {
    if (listener != null) {
      startThread("listener", () -> listen(requireNonNull(listener)));
    }
    if (!observers.isEmpty()) {
      List<TurnObserver.Observation> observations = new ArrayList<>();
      threads.add(Thread.currentThread());
      for (TurnObserver observer : observers) {
        quietly(() -> observations.add(requireNonNull(observer.started(agent, turn))));
      }
      threads.remove(Thread.currentThread());
      observing.complete(observations);
      startThread("observer", () -> observe(observations));
    }
    arrive();
  }

  private void startThread(String name, Runnable task) {
    awaited.incrementAndGet();
    scheduler.execute(
        name,
        () -> {
          threads.add(Thread.currentThread());
          try {
            task.run();
          } finally {
            arrive();
          }
        });
  }

  private void listen(Consumer<? super Event> consumer) {
    try {
      new EventIterator(events, cancel).forEachRemaining(consumer);
    } catch (Throwable e) {
      thrownByListener = e;
      cancel.run();
    }
  }

  private void observe(List<TurnObserver.Observation> observations) {
    new EventIterator(observed, () -> {})
        .forEachRemaining(
            event -> observations.forEach(observation -> quietly(() -> observation.event(event))));
    observations.forEach(observation -> quietly(() -> observation.ended(ended.join())));
  }

  /** Runs a host tool's code on this thread, in the context that the observers give it. */
  public Json aroundHostTool(HostTool tool, Supplier<Json> input, Supplier<Json> code) {
    if (observers.isEmpty()) {
      return code.get();
    }
    Deque<AutoCloseable> scopes = new ArrayDeque<>();
    for (TurnObserver.Observation observation : observing.join()) {
      quietly(() -> scopes.push(observation.hostTool(tool, input.get())));
    }
    try {
      return code.get();
    } finally {
      scopes.forEach(scope -> quietly(scope::close));
    }
  }

  private interface ObserverCall {
    void run() throws Exception;
  }

  private static void quietly(ObserverCall observer) {
    try {
      observer.run();
    } catch (Throwable e) {
      LOG.warn("A turn observer threw", e);
    }
  }

  public Iterator<Event> iterator() {
    if (consumed.getAndSet(true)) {
      throw new IllegalStateException("A turn's events have one consumer, and this turn has it");
    }
    return new EventIterator(events, cancel);
  }

  public void end(TurnResult result) {
    ended.complete(result);
    sink.close();
    arrive();
  }

  /** For a turn that was refused: whoever waits for it in a group goes on. */
  public void refuse(Throwable cause) {
    observing.complete(List.of());
    ended.completeExceptionally(cause);
    delivered.completeExceptionally(cause);
    published.complete(null);
  }

  /** A listener that is stuck must not make a cancelled or late turn wait for ever. */
  @SuppressWarnings("FutureReturnValueIgnored") // It only sets a timer.
  public void limitWait() {
    ended.thenRun(
        () -> {
          Scheduler.Timer grace =
              scheduler.after(GRACE, () -> scheduler.execute("result", this::publish));
          afterResult(grace::cancel);
        });
  }

  private void arrive() {
    if (awaited.decrementAndGet() == 0) {
      publish();
    }
  }

  private void publish() {
    Throwable thrown = thrownByListener;
    if (thrown == null) {
      delivered.complete(ended.join());
    } else {
      delivered.completeExceptionally(thrown);
    }
    published.complete(null);
  }

  /** Runs the action once the result is out, and what waited for it has run. */
  @SuppressWarnings("FutureReturnValueIgnored") // The actions only tidy up.
  public void afterResult(Runnable action) {
    published.thenRun(action);
  }

  public boolean isDelivered() {
    return delivered.isDone();
  }

  /** The result if the turn has ended, whether or not it is delivered. */
  public Optional<TurnResult> ending() {
    return Optional.ofNullable(ended.getNow(null));
  }

  public CompletableFuture<TurnResult> future() {
    return ResultFuture.of(delivered, cancel);
  }

  /** Waits for the result, and throws what the listener threw. */
  public TurnResult result() {
    CompletableFuture<TurnResult> end = awaitEnd();
    Throwable thrown = end.handle((result, error) -> error).join();
    return thrown == null ? end.join() : rethrow(thrown);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Only the wait matters here.
  public void await() {
    awaitEnd();
  }

  /** An interrupt cancels the turn, and is restored. */
  private CompletableFuture<TurnResult> awaitEnd() {
    // A listener or an observer cannot wait for itself.
    CompletableFuture<TurnResult> end =
        threads.contains(Thread.currentThread()) ? ended : delivered;
    boolean interrupted = false;
    while (!end.isDone()) {
      try {
        end.get();
      } catch (InterruptedException e) {
        interrupted = true;
        cancel.run();
      } catch (ExecutionException | CancellationException e) {
        break;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return end;
  }

  /** A checked exception too, as a listener in Kotlin expects to catch its own. */
  @SuppressWarnings("unchecked")
  private static <E extends Throwable> TurnResult rethrow(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
