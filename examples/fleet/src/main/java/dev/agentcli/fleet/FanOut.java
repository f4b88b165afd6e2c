package dev.agentcli.fleet;

import dev.agentcli.Outcome;
import dev.agentcli.Usage;
import io.temporal.activity.ActivityCancellationType;
import io.temporal.activity.ActivityOptions;
import io.temporal.common.RetryOptions;
import io.temporal.failure.CanceledFailure;
import io.temporal.failure.TemporalFailure;
import io.temporal.workflow.Async;
import io.temporal.workflow.Promise;
import io.temporal.workflow.Workflow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Schedules every job at once. The workers' capacity decides how many run. */
public final class FanOut implements FleetWorkflow {
  private final List<JobResult> finished = new ArrayList<>();

  @Override
  public List<JobResult> run(Plan plan) {
    List<Promise<JobResult>> results = plan.jobs().stream().map(job -> start(plan, job)).toList();
    return results.stream().map(Promise::get).toList();
  }

  @Override
  public List<JobResult> finished(int skip) {
    return finished.stream().skip(skip).toList();
  }

  private Promise<JobResult> start(Plan plan, Job job) {
    TurnActivity activity =
        Workflow.newActivityStub(
            TurnActivity.class,
            ActivityOptions.newBuilder()
                .setTaskQueue(TurnActivity.queue(Workflow.getInfo().getTaskQueue(), job.engine()))
                // Later than the turn's own deadline, which gives a verdict and a diff.
                .setStartToCloseTimeout(TurnActivity.TURN_TIMEOUT.plusMinutes(15))
                .setHeartbeatTimeout(plan.heartbeatTimeout())
                .setCancellationType(ActivityCancellationType.WAIT_CANCELLATION_COMPLETED)
                .setRetryOptions(
                    RetryOptions.newBuilder()
                        .setInitialInterval(Duration.ofSeconds(2))
                        .setBackoffCoefficient(4)
                        .setMaximumAttempts(TurnActivity.MAX_ATTEMPTS)
                        .build())
                .build());
    return Async.function(activity::turn, plan.task(), job, plan.maxDiffBytes())
        .exceptionally(failure -> unreported(job, failure))
        .thenApply(
            result -> {
              finished.add(result);
              return result;
            });
  }

  /** The job was cancelled while it waited, or its last worker was lost. */
  private static JobResult unreported(Job job, Throwable failure) {
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    boolean cancelled = cause instanceof CanceledFailure;
    String reason =
        cause instanceof TemporalFailure known ? known.getOriginalMessage() : cause.toString();
    return new JobResult(
        job,
        cancelled ? Outcome.CANCELLED : Outcome.FAILED,
        cancelled ? "Cancelled while it waited for a worker" : "No worker reported: " + reason,
        Usage.UNKNOWN,
        "",
        0,
        new byte[0],
        "");
  }
}
