package dev.agentcli.internal;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One turn from its request to its result: holds, launch, the deadline and cancellation. */
public final class RunningTurn implements Turn {
  private static final Logger LOG = LoggerFactory.getLogger(RunningTurn.class);
  private static final int MAX_STARTS = 6;
  private static final Duration LISTENER_GRACE = Duration.ofSeconds(2);

  private final long startedAt = System.nanoTime();
  private final Settings settings;
  private final Inspector inspector;
  private final TurnRequest request;
  private final EventBuffer events = new EventBuffer();
  private final Holds.Claim hold = new Holds.Claim();
  private final TurnLog log;
  private final Alarm deadline = new Alarm();
  private final AtomicBoolean consumed = new AtomicBoolean();

  /** Completes with the host's reason to end the turn, if it has one. */
  private final CompletableFuture<Verdict> stop = new CompletableFuture<>();

  private final LocalProbes probes;

  /** Completes after the clean-up. */
  private final CompletableFuture<TurnResult> ended = new CompletableFuture<>();

  /** Completes once the listener, too, is done. */
  private final CompletableFuture<TurnResult> delivered = new CompletableFuture<>();

  private volatile @Nullable Dialogue dialogue;
  private volatile @Nullable Thread listenerThread;
  private volatile @Nullable Throwable thrownByListener;
  // One thread at a time has these: the caller's, and then each clean-up thread.
  private String version = "";
  private String protocolName = "";
  private int starts;

  private RunningTurn(Settings settings, Inspector inspector, Prompt prompt) {
    this.settings = settings;
    this.inspector = inspector;
    request = new TurnRequest(settings, prompt);
    log = new TurnLog(settings.engineId(), request, events, hold::addSession);
    probes = inspector.probes(settings, stop);
  }

  public static Turn start(
      Settings settings,
      Inspector inspector,
      Prompt prompt,
      @Nullable Consumer<? super Event> listener) {
    RunningTurn turn = new RunningTurn(settings, inspector, prompt);
    if (listener != null) {
      turn.consumed.set(true);
      turn.listenerThread = Threads.create("listener", () -> turn.deliver(listener));
      turn.events.consumedBy(turn.listenerThread);
    }
    turn.begin();
    if (turn.listenerThread != null) {
      turn.listenerThread.start();
    }
    return turn;
  }

  private void begin() {
    deadline.set(
        settings.limits().timeout(),
        () -> interrupt(new Verdict.TimedOut(TurnResult.Deadline.TURN)));
    try {
      hold.acquire(
          request.writableDirectories(), request.resumed(), settings.limits().busyWait(), probes);
      launch();
    } catch (LocalProbes.Stopped e) {
      finishWithoutProcess(stop.join());
    } catch (RuntimeException | Error e) {
      deadline.close();
      hold.release();
      throw e;
    }
  }

  private void launch() {
    Installation installation =
        inspector.installation(settings, request.neededCapabilities(), probes);
    version = installation.version();
    Launch launch = settings.engine().plan(request, installation, probes);
    if (launch instanceof Launch.Fail fail) {
      finishWithoutProcess(new Verdict.Failed(fail.failure()));
      return;
    }
    Launch.Start plan = (Launch.Start) launch;
    protocolName = plan.protocolName();
    if (starts++ == 0) {
      plan.warnings().forEach(log::warn);
    }
    RunningProcess process;
    try {
      process = probes.launch(plan.command());
    } catch (AgentException e) {
      inspector.forget();
      throw e;
    }
    Dialogue next =
        new Dialogue(
            process,
            plan.protocol(),
            settings,
            log,
            events,
            ending -> processEnded(process, ending));
    dialogue = next;
    next.start(request);
    if (stop.isDone()) {
      next.interrupt(stop.join());
    }
  }

  private void processEnded(RunningProcess process, Dialogue.Ending ending) {
    Verdict verdict = ending.verdict();
    if (verdict instanceof Verdict.FalseStart falseStart) {
      verdict = new Verdict.Failed(falseStart.failure());
      if (starts < MAX_STARTS && ending.cleanup().isClean()) {
        try {
          startAgain(falseStart.failure());
          return;
        } catch (LocalProbes.Stopped e) {
          verdict = stop.join();
        } catch (RuntimeException | Error e) {
          log.warn("Could not start again: " + e.getMessage());
        }
      }
    }
    if (ending.records() == 0 && verdict instanceof Verdict.Failed) {
      // The CLI may have updated itself since it was inspected.
      inspector.forget();
    }
    hold.end(ending.cleanup(), () -> process.stop(Duration.ZERO));
    finish(verdict, ending.status(), ending.cleanup(), ending.stderr());
  }

  private void startAgain(Failure reason) {
    // Random, so that turns which collided once do not collide again.
    Duration delay = Duration.ofMillis(ThreadLocalRandom.current().nextLong(200, 1000L * starts));
    log.emit(new Event.Retry(reason.message(), Optional.of(delay), Json.MISSING));
    probes.pause(delay);
    events.lift(false);
    launch();
  }

  private void finishWithoutProcess(Verdict verdict) {
    hold.release();
    finish(verdict, ExitStatus.unknown(), Cleanup.confirmed(), "");
  }

  private void finish(Verdict verdict, ExitStatus status, Cleanup cleanup, String stderr) {
    Verdict explained = verdict;
    if (verdict instanceof Verdict.Failed failed) {
      Failure failure = failed.failure();
      String message = settings.environment().redactor().apply(failure.message());
      explained =
          new Verdict.Failed(
              new Failure(
                  failure.kind(), message, failure.retryable(), failure.retryAfter(), stderr));
    }
    TurnResult result =
        log.close(explained)
            .exitStatus(status)
            .cleanup(probes.weakest(cleanup))
            .cliVersion(version)
            .protocol(protocolName)
            .duration(Duration.ofNanos(System.nanoTime() - startedAt))
            .build();
    LOG.debug(
        "A {} turn ended as {} after {}, clean-up {}",
        settings.engineId(),
        result.outcome(),
        result.duration(),
        result.cleanup());
    ended.complete(result);
    events.close();
    if (listenerThread == null) {
      publish();
    } else if (stop.isDone()) {
      giveUpOnListener();
    }
  }

  private void deliver(Consumer<? super Event> listener) {
    try {
      new EventIterator(events, this::cancel).forEachRemaining(listener);
    } catch (RuntimeException | Error e) {
      LOG.debug("The listener threw, so the turn is cancelled");
      thrownByListener = e;
      cancel();
    }
    ended.join();
    publish();
  }

  /** A listener that is stuck must not make a cancelled or late turn wait for ever. */
  private void giveUpOnListener() {
    deadline.set(LISTENER_GRACE, () -> Threads.start("result", this::publish));
  }

  private void publish() {
    deadline.close();
    Throwable thrown = thrownByListener;
    if (thrown == null) {
      delivered.complete(ended.join());
    } else {
      delivered.completeExceptionally(thrown);
    }
  }

  private void interrupt(Verdict reason) {
    if (!stop.complete(reason)) {
      return;
    }
    Dialogue current = dialogue;
    if (ended.isDone()) {
      giveUpOnListener();
    } else if (current != null) {
      current.interrupt(reason);
    }
  }

  @Override
  public Iterable<Event> events() {
    return () -> {
      if (consumed.getAndSet(true)) {
        throw new IllegalStateException("A turn's events have one consumer, and this turn has it");
      }
      events.consumedBy(Thread.currentThread());
      return new EventIterator(events, this::cancel);
    };
  }

  @Override
  public TurnResult result() {
    try {
      return awaitEnd().join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException thrown ? thrown : e;
    }
  }

  private CompletableFuture<TurnResult> awaitEnd() {
    // The listener cannot wait for itself.
    CompletableFuture<TurnResult> end =
        Thread.currentThread().equals(listenerThread) ? ended : delivered;
    boolean interrupted = false;
    events.awaitingResult(true);
    while (!end.isDone()) {
      try {
        end.get();
      } catch (InterruptedException e) {
        interrupted = true;
        cancel();
      } catch (ExecutionException e) {
        break;
      }
    }
    events.awaitingResult(false);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return end;
  }

  @Override
  public CompletableFuture<TurnResult> future() {
    return ResultFuture.of(delivered, events, this::cancel);
  }

  @Override
  public Optional<Session> session() {
    return ended.isDone() ? ended.join().session() : log.session();
  }

  @Override
  public void cancel() {
    interrupt(new Verdict.Cancelled());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Only the wait matters here.
  public void close() {
    cancel();
    awaitEnd();
  }
}
