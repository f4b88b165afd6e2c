package dev.agentcli.internal.machine;

import dev.agentcli.Cleanup;
import dev.agentcli.internal.io.Pipes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** The evidence of every clean-up under one hold, probes' too, and the processes that are left. */
public final class Survivors {
  private final List<Pipes> left = new ArrayList<>();
  private Cleanup evidence = Cleanup.confirmed();

  public static Cleanup weaker(Cleanup one, Cleanup other) {
    return other.evidence().compareTo(one.evidence()) > 0 ? other : one;
  }

  public synchronized void add(Pipes process, Cleanup cleanup) {
    evidence = weaker(evidence, cleanup);
    if (!cleanup.isClean()) {
      left.add(process);
    }
  }

  /** Takes evidence that no process stands behind. */
  public synchronized void note(Cleanup cleanup) {
    evidence = weaker(evidence, cleanup);
  }

  /** The weakest evidence so far. */
  public synchronized Cleanup evidence() {
    return evidence;
  }

  public synchronized boolean isEmpty() {
    return left.isEmpty();
  }

  /** Tries to end them again, and gives the evidence of that try. */
  public synchronized Cleanup stopAgain() {
    Cleanup weakest = Cleanup.confirmed();
    for (Iterator<Pipes> each = left.iterator(); each.hasNext(); ) {
      Cleanup now = each.next().stop(Duration.ZERO);
      weakest = weaker(weakest, now);
      if (now.isClean()) {
        each.remove();
      }
    }
    return weakest;
  }
}
