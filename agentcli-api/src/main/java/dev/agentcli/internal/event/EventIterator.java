package dev.agentcli.internal.event;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Event;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Reads a buffer to its end. An interrupt cancels the turn, and is restored after each wait. */
public final class EventIterator implements Iterator<Event> {
  private final EventBuffer buffer;
  private final Runnable cancel;
  private @Nullable Event next;

  public EventIterator(EventBuffer buffer, Runnable cancel) {
    this.buffer = buffer;
    this.cancel = cancel;
  }

  @Override
  public boolean hasNext() {
    boolean interrupted = Thread.interrupted();
    while (next == null) {
      if (interrupted) {
        cancel.run();
      }
      try {
        next = buffer.take();
        break;
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return next != null;
  }

  @Override
  public Event next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Event event = requireNonNull(next);
    next = null;
    return event;
  }
}
