package dev.agentcli.fleet;

import dev.agentcli.Outcome;
import dev.agentcli.Usage;

/**
 * How a job ended.
 *
 * @param detail the start of the agent's answer, or of the reason why there is none
 * @param worker the worker that made the last attempt, or "" if none reported
 * @param diff for {@code git apply}; bytes, since files need not be UTF-8
 * @param keptAt the worktree, left on the worker because its diff could not be returned; or ""
 */
@SuppressWarnings("ArrayRecordComponent")
public record JobResult(
    Job job,
    Outcome outcome,
    String detail,
    Usage usage,
    String worker,
    int attempts,
    byte[] diff,
    String keptAt) {
  private static final int MAX_DETAIL = 200;

  /** Shortens the detail. */
  public JobResult {
    if (detail.codePointCount(0, detail.length()) > MAX_DETAIL) {
      detail = detail.substring(0, detail.offsetByCodePoints(0, MAX_DETAIL - 3)) + "...";
    }
  }
}
