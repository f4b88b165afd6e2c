package dev.agentcli.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.List;

/**
 * The workflow's input. Its limits keep every message under Temporal's 2 MB.
 *
 * @param heartbeatTimeout how long a worker may be silent before its jobs go to another
 */
public record Plan(String task, List<Job> jobs, Duration heartbeatTimeout) {
  private static final int MAX_JOBS = 500;
  private static final int SHARED_BYTES = 768 * 1024;

  /** Refuses a plan that cannot run. */
  public Plan {
    jobs = List.copyOf(jobs);
    if (jobs.isEmpty() || jobs.size() > MAX_JOBS) {
      throw new IllegalArgumentException(
          "A run has 1 to " + MAX_JOBS + " repositories, not " + jobs.size());
    }
    int share = SHARED_BYTES / jobs.size();
    if (task.isBlank() || task.getBytes(UTF_8).length > share) {
      throw new IllegalArgumentException(
          "For this many repositories the task has 1 to " + share + " bytes of text");
    }
    if (heartbeatTimeout.compareTo(Duration.ofSeconds(5)) < 0) {
      throw new IllegalArgumentException("The heartbeat timeout is at least 5 seconds");
    }
  }

  /** Each job's share of the room for diffs in the workflow's result. */
  int maxDiffBytes() {
    return SHARED_BYTES / jobs.size();
  }
}
