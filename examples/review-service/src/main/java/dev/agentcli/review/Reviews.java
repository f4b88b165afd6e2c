package dev.agentcli.review;

import dev.agentcli.Agent;
import dev.agentcli.Event;
import dev.agentcli.Outcome;
import dev.agentcli.TurnGroup;
import dev.agentcli.TypedTurn;
import dev.agentcli.review.Report.Canceller;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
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

  /** A line of the list of reviews. It has no outcome while the review runs. */
  record Summary(String id, String repository, Instant started, Optional<Outcome> outcome) {}

  static final class Running {
    final Feed feed;
    private final String id = UUID.randomUUID().toString();
    private final Instant started = Instant.now();
    private final String repository;
    private final TypedTurn<Review> turn;

    /** Nothing but a request and the shutdown cancels a turn. */
    private volatile Canceller canceller = Canceller.SHUTDOWN;

    private Running(Path repository, TypedTurn<Review> turn) {
      this.repository = String.valueOf(repository.getFileName());
      this.turn = turn;
      feed = new Feed(repository);
    }

    void cancel() {
      canceller = Canceller.USER;
      turn.cancel();
    }

    private Summary summary() {
      return new Summary(id, repository, started, feed.report().map(Report::outcome));
    }
  }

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
    Running review = new Running(repository, turn);
    remember(review);
    new Thread(() -> follow(review), "review-" + review.id).start();
    return Optional.of(review.id);
  }

  private void follow(Running review) {
    Report report;
    try (TypedTurn<Review> turn = review.turn) {
      for (Event event : turn.events()) {
        // The report has the findings.
        if (!turn.isAnswer(event)) {
          review.feed.add(event);
        }
      }
      report = Report.of(turn.result(), review.canceller);
    } finally {
      // Before the report, so that whoever sees it can start the next review.
      slots.release();
    }
    review.feed.end(report);
  }

  private synchronized void remember(Running review) {
    byId.put(review.id, review);
    for (Iterator<Running> old = byId.values().iterator(); byId.size() > KEPT && old.hasNext(); ) {
      if (old.next().feed.report().isPresent()) {
        old.remove();
      }
    }
  }

  /** The oldest first. */
  synchronized List<Summary> list() {
    return byId.values().stream().map(Running::summary).toList();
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
