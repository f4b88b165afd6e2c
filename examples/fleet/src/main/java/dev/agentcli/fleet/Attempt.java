package dev.agentcli.fleet;

import dev.agentcli.Agent;
import dev.agentcli.AgentException;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.client.ActivityCanceledException;
import io.temporal.client.ActivityCompletionException;
import io.temporal.failure.ApplicationFailure;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** One execution of the activity. It returns a final result, and throws only to be retried. */
final class Attempt {
  private static final String GO_ON =
      "You were interrupted. Check what is already done, and finish this task:\n\n";

  private final Site site;
  private final Agent agent;
  private final Job job;
  private final Heartbeat heartbeat;
  private final int number;

  /** What a worker's attempts share. */
  record Site(String worker, Path workspace, BooleanSupplier stopping, PrintStream log) {}

  Attempt(Site site, Agent agent, Job job, ActivityExecutionContext context, Heartbeat heartbeat) {
    this.site = site;
    this.agent = agent;
    this.job = job;
    this.heartbeat = heartbeat;
    number = context.getInfo().getAttempt();
  }

  JobResult run(String task, int maxDiffBytes) throws InterruptedException {
    Path repository = Path.of(job.repository());
    Optional<Session> session = localSession();
    Worktree worktree;
    try {
      worktree =
          session.isPresent()
              ? new Worktree(repository, session.get().directory().orElseThrow())
              : Worktree.create(repository, site.workspace());
    } catch (IOException e) {
      throwIfDisplaced();
      return result(Outcome.FAILED, String.valueOf(e.getMessage()), new byte[0], "");
    }

    log(session.isPresent() ? "resumes its session" : "starts on " + job.engine());
    TurnResult turn =
        turn(worktree, session.map(Prompt.of(GO_ON + task)::resuming).orElse(Prompt.of(task)));
    if (!turn.isCompleted()) {
      throwIfDisplaced();
    }
    Failure failure = turn.failure().orElse(null);
    if (failure != null && heartbeat.stopRequest().isEmpty()) {
      if (session.isPresent()
          && failure.kind() == Failure.Kind.SESSION_NOT_FOUND
          && remove(worktree)) {
        // The CLI was stopped before it saved a transcript. Without its worktree the job starts
        // clean.
        return run(task, maxDiffBytes);
      } else if (failure.retryable() && number < TurnActivity.MAX_ATTEMPTS) {
        log("will be retried after " + failure.kind());
        throw ApplicationFailure.newFailureWithCauseAndDelay(
            failure.message(), failure.kind().name(), null, failure.retryAfter().orElse(null));
      }
    }
    return collect(turn, worktree, maxDiffBytes);
  }

  /** The previous attempt's session, if this worker has its worktree and so its transcript. */
  private Optional<Session> localSession() {
    return Optional.of(heartbeat.checkpoint().session())
        .filter(token -> !token.isEmpty())
        .map(Session::parse)
        .filter(
            session ->
                session
                    .directory()
                    .filter(path -> path.startsWith(site.workspace()))
                    .filter(Files::isDirectory)
                    .isPresent());
  }

  private TurnResult turn(Worktree worktree, Prompt prompt) {
    try (Turn turn = agent.in(worktree.directory()).start(prompt)) {
      return heartbeat.follow(turn);
    } catch (AgentException refused) {
      return TurnResult.builder(Outcome.FAILED)
          .failure(Failure.of(Failure.Kind.INVALID_REQUEST, String.valueOf(refused.getMessage())))
          .build();
    }
  }

  /**
   * Leaves the job, and its worktree, to the next attempt if it was not the job that ended this
   * one.
   */
  private void throwIfDisplaced() {
    ActivityCompletionException request = heartbeat.stopRequest().orElse(null);
    if (request == null && site.stopping().getAsBoolean()) {
      throw ApplicationFailure.newFailure(
          "The worker " + site.worker() + " stopped", "WORKER_STOPPED");
    } else if (request != null && !(request instanceof ActivityCanceledException)) {
      throw request;
    }
  }

  private JobResult collect(TurnResult turn, Worktree worktree, int maxDiffBytes)
      throws InterruptedException {
    String detail =
        turn.isCompleted()
            ? turn.text()
            : turn.failure().map(Failure::toString).orElse(turn.partialText());
    Optional<byte[]> diff;
    try {
      diff = worktree.diff(maxDiffBytes);
    } catch (IOException e) {
      log("has no diff: " + e.getMessage());
      diff = Optional.empty();
    }
    if (diff.isEmpty()) {
      return result(turn.outcome(), detail, new byte[0], worktree.directory().toString());
    }
    remove(worktree);
    return result(turn.outcome(), detail, diff.get(), "");
  }

  private boolean remove(Worktree worktree) throws InterruptedException {
    try {
      worktree.remove();
      return true;
    } catch (IOException e) {
      log("leaves its worktree: " + e.getMessage());
      return false;
    }
  }

  private JobResult result(Outcome outcome, String detail, byte[] diff, String keptAt) {
    return new JobResult(
        job, outcome, detail, heartbeat.checkpoint().usage(), site.worker(), number, diff, keptAt);
  }

  private void log(String what) {
    site.log().printf("%s: %s %s (attempt %d)%n", site.worker(), job.name(), what, number);
  }
}
