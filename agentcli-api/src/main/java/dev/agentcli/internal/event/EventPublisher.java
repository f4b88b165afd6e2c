package dev.agentcli.internal.event;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Event;
import dev.agentcli.internal.concurrent.Scheduler;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.Flow;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A turn's events for one subscriber, on a thread that lives only while there is demand. */
public record EventPublisher(
    Supplier<Iterator<Event>> events, Runnable cancelTurn, Scheduler scheduler)
    implements Flow.Publisher<Event> {
  private static final Logger LOG = LoggerFactory.getLogger(EventPublisher.class);

  @Override
  public void subscribe(Flow.Subscriber<? super Event> subscriber) {
    requireNonNull(subscriber, "subscriber");
    Subscription subscription;
    try {
      subscription = new Subscription(subscriber, events.get(), cancelTurn);
    } catch (IllegalStateException taken) {
      subscription = new Subscription(subscriber, Collections.emptyIterator(), () -> {});
      subscription.error = taken;
    }
    subscription.start();
  }

  private final class Subscription implements Flow.Subscription {
    private final Iterator<Event> iterator;
    private final Runnable onCancel;
    private volatile Flow.@Nullable Subscriber<? super Event> subscriber;
    private volatile @Nullable Throwable error;
    private long demand;
    private boolean draining = true;

    Subscription(
        Flow.Subscriber<? super Event> subscriber, Iterator<Event> iterator, Runnable onCancel) {
      this.subscriber = subscriber;
      this.iterator = iterator;
      this.onCancel = onCancel;
    }

    void start() {
      if (signal(() -> requireNonNull(subscriber).onSubscribe(this))) {
        scheduler.execute("publisher", this::drain);
      }
    }

    @Override
    public void request(long count) {
      if (count <= 0) {
        error = new IllegalArgumentException("A non-positive request breaks rule 3.9: " + count);
        // That also frees the thread, which may be waiting for an event.
        onCancel.run();
      }
      synchronized (this) {
        demand = demand + Math.max(0, count) < 0 ? Long.MAX_VALUE : demand + Math.max(0, count);
        if (draining) {
          return;
        }
        draining = true;
      }
      scheduler.execute("publisher", this::drain);
    }

    @Override
    public void cancel() {
      subscriber = null;
      onCancel.run();
    }

    private void drain() {
      while (subscriber != null && error == null && iterator.hasNext() && error == null) {
        synchronized (this) {
          if (demand == 0 && error == null) {
            draining = false;
            return;
          }
          demand--;
        }
        Flow.Subscriber<? super Event> current = subscriber;
        if (current != null && error == null) {
          signal(() -> current.onNext(iterator.next()));
        }
      }
      Flow.Subscriber<? super Event> last = subscriber;
      Throwable thrown = error;
      subscriber = null;
      if (last != null) {
        signal(thrown == null ? last::onComplete : () -> last.onError(thrown));
      }
    }

    /** A subscriber that throws has cancelled. */
    private boolean signal(Runnable call) {
      try {
        call.run();
        return true;
      } catch (Throwable e) {
        LOG.warn("A subscriber threw, so its turn is cancelled", e);
        cancel();
        return false;
      }
    }
  }
}
