package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import java.util.Map;

/** The token totals of a process's threads, each subagent's included. */
final class ThreadTotals {
  private final Map<String, Usage> known = Records.boundedMap();

  /** Gives the totals that the thread has from earlier processes. */
  void startAt(String thread, Usage totals) {
    if (totals.hasFigures()) {
      known.putIfAbsent(thread, totals);
    }
  }

  /** What a report adds, which is nothing if it repeats the totals or resets them. */
  Usage advance(String thread, Json report) {
    Usage totals = CodexUsage.ofAppServer(report.get("total"));
    if (!totals.hasFigures()) {
      return Usage.UNKNOWN;
    }
    Usage earlier = known.put(thread, totals);
    if (earlier == null) {
      // The totals may hold what the thread inherited, so only the last response is surely new.
      return CodexUsage.ofAppServer(report.get("last"));
    }
    return totals.totalTokens().orElse(0) > earlier.totalTokens().orElse(0)
        ? totals.minus(earlier)
        : Usage.UNKNOWN;
  }
}
