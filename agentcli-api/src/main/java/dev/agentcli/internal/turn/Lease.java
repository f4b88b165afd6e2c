package dev.agentcli.internal.turn;

import dev.agentcli.AgentException;
import dev.agentcli.BusyException;
import dev.agentcli.Cleanup;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Holds;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.RunningProcess;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Where a single turn or a whole conversation runs: its hold, its process, and their evidence. */
public final class Lease {
  final Holds.Claim hold = new Holds.Claim();
  private final AgentState agent;
  private final List<RunningProcess> survivors = new ArrayList<>();
  private Cleanup evidence = Cleanup.confirmed();
  private volatile @Nullable CliProcess dialogue;

  Lease(AgentState agent) {
    this.agent = agent;
  }

  public static Cleanup weaker(Cleanup one, Cleanup other) {
    return other.evidence().compareTo(one.evidence()) > 0 ? other : one;
  }

  /** The last process, which may have ended. */
  Optional<CliProcess> dialogue() {
    return Optional.ofNullable(dialogue);
  }

  /** Ends the process, if one runs, and waits for its clean-up. */
  void stopProcess() {
    dialogue().ifPresent(CliProcess::close);
    dialogue = null;
  }

  /** Starts a process. The caller starts the dialogue. */
  CliProcess launch(
      Launch.Start plan, Installation installation, TurnRequest request, AgentProbes probes) {
    Cleanup earlier = cleanUpAgain();
    if (!earlier.isClean() && !request.writableDirectories().isEmpty()) {
      throw new BusyException(
          "An earlier turn of this conversation left processes that may still write ("
              + earlier
              + "). End them first");
    }
    RunningProcess process;
    try {
      process = probes.launch(plan.command());
    } catch (AgentException e) {
      agent.inspector().forget();
      throw e;
    }
    CliProcess started =
        new CliProcess(
            agent,
            plan,
            installation.version(),
            process,
            request,
            cleanup -> stopped(process, cleanup));
    dialogue = started;
    return started;
  }

  private synchronized void stopped(RunningProcess process, Cleanup cleanup) {
    evidence = weaker(evidence, cleanup);
    if (!cleanup.isClean()) {
      survivors.add(process);
    }
  }

  synchronized void add(Cleanup ofProbes) {
    evidence = weaker(evidence, ofProbes);
  }

  private synchronized Cleanup cleanUpAgain() {
    Cleanup weakest = Cleanup.confirmed();
    for (Iterator<RunningProcess> left = survivors.iterator(); left.hasNext(); ) {
      Cleanup now = left.next().stop(Duration.ZERO);
      weakest = weaker(weakest, now);
      if (now.isClean()) {
        left.remove();
      }
    }
    return weakest;
  }

  /** Gives up the hold, as far as the evidence allows, and returns that evidence. */
  synchronized Cleanup leave() {
    hold.end(survivors.isEmpty() ? Cleanup.confirmed() : evidence, this::cleanUpAgain);
    return evidence;
  }
}
