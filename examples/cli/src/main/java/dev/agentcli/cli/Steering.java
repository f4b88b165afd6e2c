package dev.agentcli.cli;

import dev.agentcli.AgentException;
import dev.agentcli.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Sends the lines that are typed during a turn to that turn. */
final class Steering implements AutoCloseable {
  private record Line(String text, CompletableFuture<Boolean> taken) {}

  private final Console console;
  private final ScheduledExecutorService poller = Executors.newSingleThreadScheduledExecutor();

  // Guarded by the console, which a dialog holds while it reads its own lines.
  private final List<Line> lines = new ArrayList<>();

  @SuppressWarnings("FutureReturnValueIgnored") // close() ends the polls.
  Steering(Turn turn, Keyboard keyboard, Console console, boolean enabled) {
    this.console = console;
    if (enabled) {
      poller.scheduleWithFixedDelay(() -> poll(turn, keyboard), 50, 50, TimeUnit.MILLISECONDS);
    }
  }

  private void poll(Turn turn, Keyboard keyboard) {
    synchronized (console) {
      if (!poller.isShutdown()) {
        keyboard
            .typedLine()
            .filter(text -> !text.isBlank())
            .ifPresent(text -> lines.add(new Line(text, steer(turn, text))));
      }
    }
  }

  /** One of the chat's own commands waits for the turn's end, as does a line that is refused. */
  private static CompletableFuture<Boolean> steer(Turn turn, String text) {
    try {
      return ChatLine.of(text).isPrompt()
          ? turn.steer(text)
          : CompletableFuture.completedFuture(false);
    } catch (AgentException e) {
      return CompletableFuture.completedFuture(false);
    }
  }

  /** Once the turn has ended, the lines that did not reach it. */
  List<String> missed() {
    close();
    return lines.stream().filter(line -> !line.taken.join()).map(Line::text).toList();
  }

  @Override
  public void close() {
    synchronized (console) {
      poller.shutdown();
    }
  }
}
