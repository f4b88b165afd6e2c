package dev.agentcli.fleet;

import io.temporal.activity.ActivityInterface;
import java.time.Duration;

/** One turn of an agent in a worktree of the job's repository. */
@ActivityInterface
public interface TurnActivity {
  /** How often a job is tried, whether a turn failed or a worker was lost. */
  int MAX_ATTEMPTS = 5;

  /** Bounds each turn. */
  Duration TURN_TIMEOUT = Duration.ofMinutes(60);

  JobResult turn(String task, Job job, int maxDiffBytes);

  /** Each engine has its own task queue, so that each has its own capacity on a worker. */
  static String queue(String fleetQueue, String engine) {
    return fleetQueue + "-" + engine;
  }
}
