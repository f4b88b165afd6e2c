package dev.agentcli.internal.event;

import static org.assertj.core.api.Assertions.assertThat;

import dev.agentcli.Event;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** When a consumer counts as gone. */
class EventBufferTest {
  @Test
  void anIteratorThatHasWaitedLongGetsAnEventOfAnySize() throws Exception {
    // With this timeout, any pause is a long one.
    EventBuffer buffer = new EventBuffer(false, Duration.ofNanos(4));
    FutureTask<Event> taken = new FutureTask<>(buffer::take);
    Thread consumer = new Thread(taken);
    consumer.start();
    while (consumer.getState() != Thread.State.WAITING) {
      Thread.onSpinWait();
    }
    Event huge = new Event.StderrLine("huge");

    // The pipe gets there before the consumer has woken.
    synchronized (buffer) {
      buffer.add(huge, 40 << 20);
      buffer.awaitRoom(1);
    }

    assertThat(taken.get()).isEqualTo(huge);
  }
}
