package dev.agentcli.internal.turn;

import dev.agentcli.Event;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.event.TurnLog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/**
 * The messages sent into a running turn whose fate is not yet known. Guarded by the process's lock.
 */
final class Steering {
  private record Message(String text, CompletableFuture<Boolean> taken) {}

  private final Scheduler scheduler;
  private final Map<String, Message> open = new HashMap<>();

  Steering(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Gives the message's id. */
  String add(String text, CompletableFuture<Boolean> taken) {
    String id = UUID.randomUUID().toString();
    open.put(id, new Message(text, taken));
    return id;
  }

  void settle(String id, boolean taken, TurnLog log) {
    Message message = open.get(id);
    if (message != null && taken) {
      log.emit(new Event.UserMessage(id, message.text, log.raw()));
    }
    complete(id, taken);
  }

  /** The turn has ended without the rest. */
  void close() {
    List.copyOf(open.keySet()).forEach(id -> complete(id, false));
  }

  private void complete(String id, boolean taken) {
    Message message = open.remove(id);
    if (message != null) {
      scheduler.execute("host", () -> message.taken.complete(taken));
    }
  }
}
