package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.Records;
import java.util.HashMap;
import java.util.Map;

/** The token totals of a process's threads, each subagent's included. */
final class ThreadTotals {
  private final Map<String, Usage> stored = new HashMap<>();
  private final Map<String, Usage> reported = Records.boundedMap();

  /** Gives the totals that the thread is thought to have from earlier processes. */
  void startAt(String thread, Usage totals) {
    stored.put(thread, totals);
  }

  /** What a report adds, which is nothing if it repeats the totals or resets them. */
  Usage advance(String thread, Json report) {
    Usage totals = CodexUsage.ofAppServer(report.get("total"));
    if (!totals.isKnown()) {
      return Usage.UNKNOWN;
    }
    Usage earlier = reported.put(thread, totals);
    if (earlier != null) {
      return totals.totalTokens().orElse(0) > earlier.totalTokens().orElse(0)
          ? totals.minus(earlier)
          : Usage.UNKNOWN;
    }
    // A thread's first report has all that it inherited, so only the last response is new.
    return totals.equals(stored.get(thread))
        ? Usage.UNKNOWN
        : CodexUsage.ofAppServer(report.get("last"));
  }
}
