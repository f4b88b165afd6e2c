package dev.agentcli.internal.event;

import dev.agentcli.Event;
import java.util.List;

/** Where a process's events go: to a buffer for each consumer. */
public final class EventSink {
  /** For what a CLI says between turns. */
  public static final EventSink NOBODY = new EventSink(List.of());

  private final List<EventBuffer> buffers;

  EventSink(List<EventBuffer> buffers) {
    this.buffers = buffers;
  }

  void add(Event event, long bytes) {
    for (EventBuffer buffer : buffers) {
      buffer.add(event, bytes);
    }
  }

  /** Runs the decoding of one read from a pipe, and then waits until there is room for another. */
  public void batch(int bytesRead, Runnable decoding) throws InterruptedException {
    buffers.forEach(buffer -> buffer.countBatch(1));
    try {
      decoding.run();
    } finally {
      buffers.forEach(buffer -> buffer.countBatch(-1));
    }
    for (EventBuffer buffer : buffers) {
      buffer.awaitRoom(bytesRead);
    }
  }

  /** Lifts back-pressure while a process ends, or restores it. */
  public void lift(boolean lift) {
    buffers.forEach(buffer -> buffer.lift(lift));
  }

  void close() {
    buffers.forEach(EventBuffer::close);
  }
}
