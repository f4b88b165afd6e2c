package dev.agentcli.review;

import dev.agentcli.Event;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * One review's progress. The turn appends and never waits for a reader; each browser reads at its
 * own pace, from its own position.
 */
final class Feed {
  /** The events from some position on, and the report if they are the last. */
  record Page(List<String> events, Optional<Report> report) {}

  private final Path repository;
  private final List<String> events = new ArrayList<>();
  private Optional<Report> report = Optional.empty();

  /** The path must have no link in it, like those that a CLI reports. */
  Feed(Path repository) {
    this.repository = repository;
  }

  /** Keeps what the page shows. That leaves out tool output, which no spending cap bounds. */
  synchronized void add(Event event) {
    if (event instanceof Event.ToolStarted tool) {
      List<String> paths = tool.call().paths().stream().map(this::relative).toList();
      events.add(tool.toJson().with("paths", paths).toString());
    } else if (event instanceof Event.Message
        || event instanceof Event.Retry
        || event instanceof Event.Warning) {
      events.add(event.toJson().toString());
    }
    notifyAll();
  }

  /** As text, since a model can write what is no path. */
  private String relative(String path) {
    String root = repository + File.separator;
    if (path.equals(root) || path.equals(repository.toString())) {
      return ".";
    }
    return path.startsWith(root) ? path.substring(root.length()) : path;
  }

  synchronized void end(Report last) {
    report = Optional.of(last);
    notifyAll();
  }

  synchronized Optional<Report> report() {
    return report;
  }

  /** Waits for news after this many events. The page is empty if none came in time. */
  synchronized Page after(int seen, Duration limit) throws InterruptedException {
    long deadline = System.nanoTime() + limit.toNanos();
    while (events.size() <= seen && report.isEmpty() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return new Page(events.stream().skip(seen).toList(), report);
  }
}
