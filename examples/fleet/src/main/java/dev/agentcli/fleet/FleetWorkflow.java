package dev.agentcli.fleet;

import io.temporal.workflow.QueryMethod;
import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.List;

/** One task across many repositories. */
@WorkflowInterface
public interface FleetWorkflow {
  /** Gives one result for each job, in the plan's order. A cancelled run has them in its query. */
  @WorkflowMethod
  List<JobResult> run(Plan plan);

  /** The results so far in the order in which they came, less the first few. */
  @QueryMethod
  List<JobResult> finished(int skip);
}
