package dev.agentcli.fleet;

import dev.agentcli.Event;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.Usage;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.client.ActivityCompletionException;
import io.temporal.client.ActivityCompletionFailureException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;

/**
 * An attempt's line to Temporal. It beats on a timer, since a turn can be silent for minutes, and
 * the answer to a beat is how an activity learns that it must stop.
 */
final class Heartbeat implements AutoCloseable {
  private final ActivityExecutionContext context;
  private final CompletableFuture<ActivityCompletionException> stop = new CompletableFuture<>();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final ScheduledFuture<?> beats;
  private volatile Checkpoint checkpoint;

  Heartbeat(ActivityExecutionContext context) {
    this.context = context;
    checkpoint = context.getHeartbeatDetails(Checkpoint.class).orElse(Checkpoint.NONE);
    beats = timer.scheduleWithFixedDelay(this::beat, 0, 1, TimeUnit.SECONDS);
  }

  /** The latest checkpoint, which at first is the previous attempt's. */
  Checkpoint checkpoint() {
    return checkpoint;
  }

  /** Why Temporal wants this attempt to stop, if it does. */
  Optional<ActivityCompletionException> stopRequest() {
    return Optional.ofNullable(stop.getNow(null));
  }

  /**
   * Runs the turn to its end with its session and usage in the beats, and cancels it on request.
   */
  TurnResult follow(Turn turn) {
    Usage before = checkpoint.usage();
    CompletableFuture<Void> cancelling = stop.thenRun(turn::cancel);
    for (Event event : turn.events()) {
      if (event instanceof Event.SessionStarted started) {
        checkpoint = new Checkpoint(started.session().token(), checkpoint.usage().asPartial());
      } else if (event instanceof Event.UsageUpdated update) {
        checkpoint = new Checkpoint(checkpoint.session(), before.plus(update.usage().asPartial()));
      }
    }
    cancelling.cancel(false);
    TurnResult result = turn.result();
    Usage used = result.usage().hasFigures() ? result.usage() : result.usage().asPartial();
    checkpoint = new Checkpoint(result.session().map(Session::token).orElse(""), before.plus(used));
    beat();
    return result;
  }

  // Synchronized so that an older checkpoint cannot overtake the last one.
  private synchronized void beat() {
    try {
      context.heartbeat(checkpoint);
    } catch (ActivityCompletionFailureException unreachable) {
      // The server may be back before the heartbeat timeout, so the turn goes on.
    } catch (ActivityCompletionException e) {
      stop.complete(e);
    }
  }

  @Override
  public void close() {
    beats.cancel(false);
    timer.shutdown();
  }
}
