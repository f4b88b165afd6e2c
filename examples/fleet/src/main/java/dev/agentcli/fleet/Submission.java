package dev.agentcli.fleet;

import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowException;
import io.temporal.client.WorkflowOptions;
import io.temporal.failure.CanceledFailure;
import java.io.PrintStream;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** A started workflow, as the one who waits for it sees it. */
final class Submission {
  private final FleetWorkflow workflow;
  private final CompletableFuture<List<JobResult>> results;
  private final List<Job> jobs;

  Submission(WorkflowClient client, String queue, String id, Plan plan) {
    workflow =
        client.newWorkflowStub(
            FleetWorkflow.class,
            WorkflowOptions.newBuilder().setTaskQueue(queue).setWorkflowId(id).build());
    results = WorkflowClient.execute(workflow::run, plan);
    jobs = plan.jobs();
  }

  /** Prints a line as each job ends, and gives all results. */
  List<JobResult> await(PrintStream out) throws InterruptedException, ExecutionException {
    Set<Job> shown = new HashSet<>();
    Consumer<JobResult> show =
        result -> {
          if (shown.add(result.job())) {
            out.printf(
                "[%d/%d] %s %s%n",
                shown.size(), jobs.size(), result.job().name(), result.outcome());
          }
        };
    while (true) {
      try {
        List<JobResult> all = awaitBriefly();
        all.forEach(show);
        return all;
      } catch (TimeoutException stillRunning) {
        try {
          workflow.finished(shown.size()).forEach(show);
        } catch (WorkflowException unanswered) {
          out.println("No worker answers. Still waiting.");
        }
      }
    }
  }

  private List<JobResult> awaitBriefly()
      throws InterruptedException, ExecutionException, TimeoutException {
    try {
      return results.get(1, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof WorkflowException ended
          && ended.getCause() instanceof CanceledFailure) {
        // Temporal drops the return value of a cancelled workflow.
        return workflow.finished(0).stream()
            .sorted(Comparator.comparing(result -> jobs.indexOf(result.job())))
            .toList();
      }
      throw e;
    }
  }
}
