package dev.agentcli.internal.turn;

import dev.agentcli.AgentException;
import dev.agentcli.Capability;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.TypedResult;
import dev.agentcli.TypedTurn;
import dev.agentcli.internal.changes.ChangeTracker;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.Delivery;
import dev.agentcli.internal.event.EventPublisher;
import dev.agentcli.internal.event.LogReport;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.io.Text;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One turn: admit, plan, run, judge, release, deliver. The last two happen whatever is thrown. One
 * thread at a time does these steps: the caller's, and then the one that ends each attempt.
 */
public class RunningTurn implements Turn {
  /** What a conversation gives its turn. A single turn has a lease of its own, and releases it. */
  record Shared(Lease lease, BiConsumer<TurnResult, TurnLog> onResult) {}

  private static final Logger LOG = LoggerFactory.getLogger(RunningTurn.class);
  private static final int MAX_STARTS = 6;
  private static final Set<Failure.Kind> CUT_SHORT =
      Set.of(Failure.Kind.INCOMPLETE, Failure.Kind.CLI_ERROR, Failure.Kind.PROTOCOL);

  private final AgentState agent;
  private final Settings settings;
  private final TurnRequest request;
  private final Lease lease;
  private final @Nullable Shared conversation;
  private final Delivery delivery;
  private final TurnLog log;
  private final TurnJudge judge;
  private final AgentProbes probes;
  private final ChangeTracker changes;

  /** Completes with the host's reason to end the turn, if it has one. */
  private final CompletableFuture<Verdict> stop = new CompletableFuture<>();

  private record Current(CliProcess process, Attempt attempt) {}

  private volatile @Nullable Current current;
  private volatile boolean steerable = true;
  private int starts;

  RunningTurn(
      AgentState agent,
      TurnRequest request,
      @Nullable Consumer<? super Event> listener,
      @Nullable Shared conversation) {
    this.agent = agent;
    this.request = request;
    this.conversation = conversation;
    settings = request.settings();
    lease = conversation != null ? conversation.lease : new Lease(agent, request);
    request.serveFrom(lease::resources);
    delivery =
        new Delivery(
            settings,
            request.callsModel() ? settings.observers : List.of(),
            listener,
            this::cancel);
    log =
        new TurnLog(
            request,
            delivery.sink(),
            lease.secrets,
            request.callsModel() ? lease.hold::addSession : session -> {});
    judge = new TurnJudge(log, lease.secrets);
    probes = lease.probes(stop);
    changes = new ChangeTracker(settings, request.roots(), lease.secrets);
  }

  public static Turn start(
      AgentState agent, Prompt prompt, @Nullable Consumer<? super Event> listener) {
    TurnRequest request = new TurnRequest(agent.settings(), prompt, null, false);
    return begin(new RunningTurn(agent, request, listener, null));
  }

  public static <T> TypedTurn<T> startTyped(
      AgentState agent,
      Prompt prompt,
      Class<T> answer,
      @Nullable Consumer<? super Event> listener) {
    return begin(
        new Typed<>(
            agent, new TurnRequest(agent.settings(), prompt, answer, false), listener, null));
  }

  static <R extends RunningTurn> R begin(R turn) {
    ((RunningTurn) turn).begin();
    return turn;
  }

  private void begin() {
    try {
      admit();
      settings.read(request.task().name(), this::run);
    } catch (AgentProbes.Stopped e) {
      endWithoutProcess(stop.join());
    } catch (AgentException e) {
      refuse(e);
      throw lease.secrets.mask(e);
    } catch (Throwable e) {
      refuse(e);
      throw e;
    }
    delivery.start(agent.agent(), this);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It only sets a timer.
  private void admit() {
    Scheduler scheduler = settings.scheduler;
    delivery.afterResult(scheduler.reserve()::cancel);
    settings.group.add(this, delivery::isDelivered);
    delivery.afterResult(() -> settings.group.remove(this));
    Verdict late = new Verdict.TimedOut(TurnResult.Deadline.TURN);
    delivery.afterResult(scheduler.after(settings.timeout, () -> stop.complete(late))::cancel);
    stop.thenRun(delivery::limitWait);
    if (conversation == null) {
      lease.acquire(request, probes);
    } else {
      lease.directoryHold.acquire(request, probes);
    }
  }

  private void refuse(Throwable cause) {
    try {
      changes.close();
    } finally {
      try {
        release(Cleanup.confirmed());
      } finally {
        delivery.refuse(cause);
      }
    }
  }

  /** Gives up what the turn holds, as far as the evidence allows, and returns that evidence. */
  private Cleanup release(Cleanup ofProcess) {
    if (conversation == null) {
      return lease.release();
    } else if (log.mayHaveLeftCommands()) {
      lease.process().ifPresent(lease.directoryHold::watch);
    }
    lease.directoryHold.release();
    return Survivors.weaker(ofProcess, probes.evidence());
  }

  /** Gives the turn to the warm process, or plans and starts another. */
  private void run() {
    Installation installation =
        agent.installations().installation(settings, request.needs(), probes);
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
      Attempt attempt = new Attempt(this, log, ending -> attemptEnded(ending, true));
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
      Attempt attempt = new Attempt(this, log, ending -> attemptEnded(ending, false));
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
        agent.installations().forget();
      }
    }
    end(verdict, ending.status(), ending.cleanup(), ending.stderr());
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

  private void endWithoutProcess(Verdict verdict) {
    Cleanup cleanup = lease.process().isPresent() ? Cleanup.deferred() : Cleanup.confirmed();
    end(verdict, ExitStatus.unknown(), cleanup, "");
  }

  private void end(Verdict verdict, ExitStatus status, Cleanup ofProcess, String stderr) {
    Cleanup cleanup = ofProcess;
    try {
      try {
        // While the directories are still held, so that no other turn's work is taken for this
        // one's.
        judge.changes = changes.end(log::warn);
        lease.resources().commands().review(log.ranCommands()).ifPresent(log::warn);
      } finally {
        cleanup = release(ofProcess);
      }
    } catch (Throwable e) {
      LOG.warn("What a turn left could not be checked", e);
      log.warn("What the turn left could not be checked: " + e);
    }
    TurnResult result = judge.result(verdict, status, cleanup, stderr);
    try {
      if (conversation != null) {
        conversation.onResult.accept(result, log);
      }
      LOG.debug(
          "A {} turn ended as {} after {}, clean-up {}",
          settings.engineId(),
          result.outcome(),
          result.duration(),
          result.cleanup());
    } finally {
      delivery.end(result);
    }
  }

  @Override
  public Iterable<Event> events() {
    return delivery::iterator;
  }

  @Override
  public Flow.Publisher<Event> publisher() {
    return new EventPublisher(delivery::iterator, this::cancel, settings.scheduler);
  }

  @Override
  public CompletableFuture<Boolean> steer(String text) {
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

  TurnLog log() {
    return log;
  }

  @Override
  public TurnResult result() {
    return delivery.result();
  }

  @Override
  public CompletableFuture<TurnResult> future() {
    return delivery.future();
  }

  @Override
  public Prompt prompt() {
    return request.asked();
  }

  @Override
  public Optional<Session> session() {
    return delivery.ending().map(TurnResult::session).orElseGet(log::session);
  }

  @Override
  public void cancel() {
    if (!delivery.isDelivered()) {
      stop.complete(new Verdict.Cancelled());
    }
  }

  @Override
  public void close() {
    cancel();
    delivery.await();
  }

  /** A turn whose result has a value. */
  static final class Typed<T> extends RunningTurn implements TypedTurn<T> {
    Typed(
        AgentState agent,
        TurnRequest request,
        @Nullable Consumer<? super Event> listener,
        @Nullable Shared conversation) {
      super(agent, request, listener, conversation);
    }

    @Override
    @SuppressWarnings("unchecked") // The value was read as this class.
    public TypedResult<T> result() {
      return (TypedResult<T>) super.result();
    }

    @Override
    public boolean isAnswer(Event event) {
      return event instanceof Event.Message message
          && message.parent().isEmpty()
          && super.request.answer().orElseThrow().accepts(message.text());
    }
  }
}
