package dev.agentcli.internal.io;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.spi.RunningProcess;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A started process with its three pipes, and the one way to end it. Nothing here throws. */
public final class Pipes {
  private static final Logger LOG = LoggerFactory.getLogger(Pipes.class);

  private final RunningProcess process;
  private final CompletableFuture<ExitStatus> exit = new CompletableFuture<>();
  private final StdinWriter stdin;
  private final Pump stdout;
  private final Pump stderr;

  public Pipes(RunningProcess process, Scheduler scheduler) {
    this.process = process;
    stdin = new StdinWriter(process::stdin, scheduler);
    stdout = new Pump("stdout", process::stdout, scheduler);
    stderr = new Pump("stderr", process::stderr, scheduler);
  }

  /** Starts reading both outputs, and watching for the exit. */
  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is passed on to exit().
  public void start(Pump.Sink out, Pump.Sink err, Consumer<Throwable> onFailure) {
    try {
      stdout.start(out, onFailure);
      stderr.start(err, onFailure);
      process
          .onExit()
          .whenComplete(
              (status, error) -> exit.complete(status == null ? ExitStatus.unknown() : status));
    } catch (Throwable e) {
      onFailure.accept(e);
    }
  }

  public Optional<Set<Long>> living() {
    try {
      return process.living();
    } catch (Throwable e) {
      LOG.warn("The launcher failed to list a run's processes", e);
      return Optional.empty();
    }
  }

  public Optional<String> lost() {
    try {
      return process.lost();
    } catch (Throwable e) {
      LOG.warn("The launcher failed to tell of its link", e);
      return Optional.empty();
    }
  }

  public StdinWriter stdin() {
    return stdin;
  }

  public CompletableFuture<ExitStatus> exit() {
    return exit;
  }

  /** How long both outputs have been silent. One that the host holds back is not. */
  public long silentNanos() {
    return Math.min(stdout.silentNanos(), stderr.silentNanos());
  }

  /**
   * Ends the processes. It needs no thread, and may be called again to see if survivors are gone.
   */
  public Cleanup stop(Duration grace) {
    try {
      return requireNonNull(process.stop(grace), "cleanup");
    } catch (Throwable e) {
      LOG.warn("The launcher failed to stop a process", e);
      return Cleanup.unconfirmed(List.of(), "The launcher failed: " + e);
    }
  }

  /** Stops the processes, reads what they left in the pipes, and closes those. */
  public Cleanup close(Duration grace) {
    Cleanup cleanup = stop(grace);
    // Unless the kernel confirmed the clean-up, a survivor may hold a pipe open for ever.
    boolean sure = cleanup.evidence() == Cleanup.Evidence.CONFIRMED;
    Pump.await(List.of(stdout, stderr), !sure);
    try {
      process.close();
    } catch (Throwable e) {
      LOG.warn("The launcher failed to close a process", e);
    }
    // A reader that was just freed may still hold a last line.
    Pump.await(List.of(stdout, stderr), true);
    stdin.settle();
    return cleanup;
  }

  /** A launcher may learn of the exit a moment after its stop, or never if the process survived. */
  public ExitStatus status() {
    try {
      return exit.get(1, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return ExitStatus.unknown();
    } catch (ExecutionException | TimeoutException e) {
      return ExitStatus.unknown();
    }
  }
}
