package dev.agentcli.internal.turn;

import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.internal.changes.ChangeTracker;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.LogReport;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.io.Text;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Plans and runs one turn: on the warm process or a new one, and again if no model was reached. */
final class Attempts {
  private static final int MAX_STARTS = 6;
  private static final Set<Failure.Kind> CUT_SHORT =
      Set.of(Failure.Kind.INCOMPLETE, Failure.Kind.CLI_ERROR, Failure.Kind.PROTOCOL);

  private final RunningTurn turn;
  private final Lease lease;
  private final TurnLog log;
  private final TurnJudge judge;
  private final AgentProbes probes;
  private final CompletableFuture<Verdict> stop;
  private final ChangeTracker changes;
  private final TurnRequest request;
  private final Settings settings;

  private record Current(CliProcess process, Attempt attempt) {}

  private volatile @Nullable Current current;
  private volatile boolean steerable = true;
  private int starts;

  Attempts(
      RunningTurn turn,
      Lease lease,
      TurnLog log,
      TurnJudge judge,
      AgentProbes probes,
      CompletableFuture<Verdict> stop,
      ChangeTracker changes) {
    this.turn = turn;
    this.lease = lease;
    this.log = log;
    this.judge = judge;
    this.probes = probes;
    this.stop = stop;
    this.changes = changes;
    request = log.request();
    settings = request.settings();
  }

  /** Gives the turn to the warm process, or plans and starts another. */
  void run() {
    Installation installation =
        lease.agent.installations().installation(settings, request.needs(), probes);
    judge.cliVersion = installation.version();
    changes.begin(probes::checkNotStopped);
    probes.checkNotStopped();
    steerable = installation.capabilities().contains(Capability.STEERING);
    CliProcess warm = starts == 0 ? lease.processFor(request, probes).orElse(null) : null;
    if (warm != null) {
      if (!request.writableDirectories().isEmpty()
          && !request.hasShell()
          && !lease.directoryHold.isWatching()) {
        warm.noteOwnProcesses();
      }
      Attempt attempt = new Attempt(turn, log, ending -> attemptEnded(ending, true));
      judge.cliVersion = warm.cliVersion;
      judge.protocol = warm.plan.protocolName();
      lease.resources().commands().takeWarning().ifPresent(log::warn);
      if (warm.begin(attempt)) {
        attach(warm, attempt);
        return;
      }
      judge.cliVersion = installation.version();
    }
    lease.stopProcess();
    Launch launch = settings.engine.plan(request, installation, probes);
    if (launch instanceof Launch.Start plan) {
      if (starts++ == 0) {
        plan.warnings().forEach(log::warn);
      }
      lease.resources().commands().takeWarning().ifPresent(log::warn);
      judge.protocol = plan.protocolName();
      Attempt attempt = new Attempt(turn, log, ending -> attemptEnded(ending, false));
      attach(lease.launch(plan, installation, request, attempt, probes), attempt);
    } else if (launch instanceof Launch.Direct direct) {
      endWithoutProcess(direct.work().apply(new LogReport(log, Optional.empty())));
    } else {
      endWithoutProcess(new Verdict.Failed(((Launch.Fail) launch).failure()));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The process reports through the attempt.
  private void attach(CliProcess process, Attempt attempt) {
    current = new Current(process, attempt);
    stop.thenAccept(reason -> process.handle(new Input.Interrupt(attempt, reason)));
  }

  private void attemptEnded(Attempt.Ending ending, boolean warm) {
    Verdict verdict = ending.verdict();
    boolean falseStart = false;
    if (verdict instanceof Verdict.FalseStart start) {
      falseStart = starts < MAX_STARTS;
      verdict = new Verdict.Failed(start.failure());
    }
    if (verdict instanceof Verdict.Failed && ending.lost().isPresent()) {
      verdict = Verdict.failed(Failure.Kind.INCOMPLETE, ending.lost().get());
    } else if (verdict instanceof Verdict.Failed failed) {
      // A warm process can die just before its turn, and then the prompt has reached nobody.
      boolean wasDead = warm && ending.unheard();
      if (CUT_SHORT.contains(failed.failure().kind()) && !settings.grouped && isShuttingDown()) {
        // The launcher's shutdown hook has stopped the CLI.
        verdict = new Verdict.Cancelled();
      } else if ((wasDead || falseStart) && ending.cleanup().isClean()) {
        try {
          startAgain(failed.failure(), wasDead);
          return;
        } catch (AgentProbes.Stopped e) {
          verdict = stop.join();
        } catch (Throwable e) {
          log.warn("Could not start again: " + e.getMessage());
        }
      }
      if (ending.records() == 0) {
        // The CLI may have updated itself since it was inspected.
        lease.agent.installations().forget(settings);
      }
    }
    turn.end(verdict, ending.status(), ending.cleanup(), ending.stderr());
  }

  private static boolean isShuttingDown() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException e) {
      return true;
    }
  }

  private void startAgain(Failure reason, boolean atOnce) {
    if (!atOnce) {
      // Random, so that turns which collided once do not collide again.
      Duration delay =
          Duration.ofMillis(ThreadLocalRandom.current().nextLong(200, 1000L * Math.max(1, starts)));
      log.emit(new Event.Retry(reason.message(), Optional.of(delay), Json.MISSING));
      probes.pause(delay);
    }
    run();
  }

  void endWithoutProcess(Verdict verdict) {
    Cleanup cleanup = lease.process().isPresent() ? Cleanup.deferred() : Cleanup.confirmed();
    turn.end(verdict, ExitStatus.unknown(), cleanup, "");
  }

  /** Sends the message to the attempt that runs. */
  CompletableFuture<Boolean> steer(String text) {
    Current now = current;
    if (text.isBlank()) {
      throw new RequestRefusedException("The message is blank");
    } else if (!steerable) {
      throw new RequestRefusedException(
          settings.engineName() + " does not offer STEERING. Cancel the turn, or wait for it");
    } else if (now == null) {
      return CompletableFuture.completedFuture(false);
    } else if (!now.process.plan.protocol().isSteerable()) {
      throw new RequestRefusedException(
          "This turn runs over "
              + now.process.plan.protocolName()
              + ", which cannot be steered. Use a conversation");
    }
    CompletableFuture<Boolean> taken = new CompletableFuture<>();
    now.process.handle(new Input.Steer(now.attempt, Text.wellFormed(text), taken));
    return taken;
  }
}
