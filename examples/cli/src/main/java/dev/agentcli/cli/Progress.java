package dev.agentcli.cli;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Prompt;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Shows a turn as it happens: a line for each step, and on a terminal a status line that ticks. */
final class Progress implements Consumer<Event>, AutoCloseable {
  private static final String ERASE_LINE = "\r\u001b[K";
  private static final int WIDTH = 100;

  private final Console console;
  private final Steps steps;
  private final long start = System.nanoTime();
  private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor();
  private Usage usage = Usage.UNKNOWN;

  /** The last message, which is narration only if something follows it. */
  private String pending = "";

  private boolean closed;

  @SuppressWarnings("FutureReturnValueIgnored") // close() ends the ticks.
  private Progress(Console console, Steps steps) {
    this.console = console;
    this.steps = steps;
    if (console.interactive()) {
      ticker.scheduleAtFixedRate(this::drawStatus, 0, 100, TimeUnit.MILLISECONDS);
    }
  }

  /** Runs the turn with progress on stderr, and prints its answer on stdout. */
  static TurnResult show(Agent agent, Prompt prompt, Console console) {
    TurnResult result;
    try (Progress progress = new Progress(console, new Steps(agent))) {
      result = agent.run(prompt, progress);
    }
    if (result.isCompleted()) {
      String text = console.interactive() ? Console.printable(result.text()) : result.text();
      console.out().print(text.isEmpty() || text.endsWith("\n") ? text : text + "\n");
    } else if (!result.partialText().isEmpty()) {
      console.err().println("Partial text:\n" + Console.printable(result.partialText()));
    }
    changes(result).forEach(console.err()::println);
    console.err().println(summary(result));
    return result;
  }

  /** A line for each file that the turn changed, if that was tracked. */
  static List<String> changes(TurnResult result) {
    return result.changes().stream()
        .flatMap(changes -> changes.files().stream())
        .map(file -> clip(AgentOptions.spelling(file.change()) + ": " + file.path()))
        .toList();
  }

  static String summary(TurnResult result) {
    String ending =
        switch (result.outcome()) {
          case COMPLETED -> "Completed";
          case FAILED -> "Failed";
          case CANCELLED -> "Cancelled";
          case TIMED_OUT ->
              "Timed out (" + AgentOptions.spelling(result.deadline().orElseThrow()) + " limit)";
        };
    return ending
        + " after "
        + seconds(result.duration().toNanos())
        + usage(result.usage())
        + ", clean-up "
        + result.cleanup()
        + result.failure().map(failure -> "\n" + Console.printable(failure.toString())).orElse("");
  }

  @Override
  public synchronized void accept(Event event) {
    if (event instanceof Event.UsageUpdated update) {
      usage = update.usage();
    } else if (event instanceof Event.Message message && message.parent().isEmpty()) {
      narrate();
      pending = message.text();
    } else {
      if (event instanceof Event.ToolStarted) {
        narrate();
      }
      steps
          .describe(event)
          .ifPresent(line -> print(event.parent().isPresent() ? "  " + line : line));
    }
  }

  private void narrate() {
    if (!pending.isEmpty()) {
      print(clip(pending));
      pending = "";
    }
  }

  private void print(String line) {
    console
        .err()
        .printf(
            "%s%6s  %s%n",
            console.interactive() ? ERASE_LINE : "", seconds(System.nanoTime() - start), line);
  }

  private void drawStatus() {
    // An approver holds the console while it waits for an answer.
    synchronized (console) {
      synchronized (this) {
        if (!closed) {
          console
              .err()
              .printf(
                  "%s%6s  working%s", ERASE_LINE, seconds(System.nanoTime() - start), usage(usage));
        }
      }
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    ticker.shutdown();
    console.err().print(console.interactive() ? ERASE_LINE : "");
  }

  static String clip(String text) {
    String line = Console.printable(text).stripTrailing().replaceAll("\\s*\\n\\s*", " ");
    return line.codePointCount(0, line.length()) <= WIDTH
        ? line
        : line.substring(0, line.offsetByCodePoints(0, WIDTH)) + "…";
  }

  private static String seconds(long nanos) {
    return String.format(Locale.ROOT, "%.1fs", nanos / 1e9);
  }

  private static String usage(Usage usage) {
    String tokens =
        usage.totalTokens().isEmpty()
            ? ""
            : String.format(Locale.ROOT, ", %,d tokens", usage.totalTokens().getAsLong());
    return tokens
        + usage.costUsd().map(cost -> String.format(Locale.ROOT, ", $%.4f", cost)).orElse("");
  }
}
