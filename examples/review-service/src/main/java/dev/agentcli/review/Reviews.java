package dev.agentcli.review;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Turn;
import dev.agentcli.TurnGroup;
import dev.agentcli.TypedTurn;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Service;

/** Runs reviews, a limited number at a time, and remembers the latest. */
@Service
class Reviews {
  private static final int KEPT = 100;
  private static final String PROMPT =
      "Review the code in this repository for bugs and security faults. "
          + "Give each finding's path from the repository's root, and its line.";

  record Running(Turn turn, Feed feed) {}

  private final TurnGroup group = new TurnGroup();
  private final Map<String, Running> byId = new LinkedHashMap<>();
  private final Agent agent;
  private final Semaphore slots;

  Reviews(Agent agent, Settings settings) {
    this.agent = agent.toBuilder().group(group).build();
    slots = new Semaphore(settings.concurrency());
  }

  /** Starts a review and gives its id, or nothing if every slot is taken. */
  Optional<String> start(Path repository) {
    if (!slots.tryAcquire()) {
      return Optional.empty();
    }
    TypedTurn<Review> turn;
    try {
      turn = agent.in(repository).start(PROMPT, Review.class);
    } catch (RuntimeException e) {
      slots.release();
      throw e;
    }
    String id = UUID.randomUUID().toString();
    Feed feed = new Feed();
    remember(id, new Running(turn, feed));
    new Thread(() -> follow(turn, feed), "review-" + id).start();
    return Optional.of(id);
  }

  private void follow(TypedTurn<Review> turn, Feed feed) {
    Report report;
    try (turn) {
      for (Event event : turn.events()) {
        // The report has the findings.
        if (!turn.isAnswer(event)) {
          feed.add(event);
        }
      }
      report = Report.of(turn.result());
    } finally {
      // Before the report, so that whoever sees it can start the next review.
      slots.release();
    }
    feed.end(report);
  }

  private synchronized void remember(String id, Running review) {
    byId.put(id, review);
    for (Iterator<Running> old = byId.values().iterator(); byId.size() > KEPT && old.hasNext(); ) {
      if (old.next().feed().report().isPresent()) {
        old.remove();
      }
    }
  }

  synchronized Optional<Running> find(String id) {
    return Optional.ofNullable(byId.get(id));
  }

  /** This event comes before the web server stops, so each browser still gets its verdict. */
  @EventListener(ContextClosedEvent.class)
  void stop() {
    group.close();
  }
}
