package dev.agentcli.internal.turn;

import dev.agentcli.AgentException;
import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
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
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.host.ToolResults;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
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
  private final Attempts attempts;

  /** Completes with the host's reason to end the turn, if it has one. */
  private final CompletableFuture<Verdict> stop = new CompletableFuture<>();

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
    attempts = new Attempts(this, lease, log, judge, probes, stop, changes);
  }

  public static Turn start(
      AgentState agent, Prompt prompt, @Nullable Consumer<? super Event> listener) {
    try (WarmUp beside = WarmUp.of(agent.settings().launcher)) {
      TurnRequest request = new TurnRequest(agent.settings(), prompt, null, false);
      return begin(new RunningTurn(agent, request, listener, null));
    }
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
    try (WarmUp beside = WarmUp.of(settings.launcher)) {
      admit();
      settings.read(request.task().name(), attempts::run);
    } catch (AgentProbes.Stopped e) {
      attempts.endWithoutProcess(stop.join());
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

  /** Judges, releases and delivers. Called once. */
  void end(Verdict verdict, ExitStatus status, Cleanup ofProcess, String stderr) {
    Cleanup cleanup = ofProcess;
    try {
      try {
        // While the directories are still held, so that no other turn has changed them.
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
    return attempts.steer(text);
  }

  Json callTool(HostTool tool, Json arguments) {
    return delivery.aroundHostTool(
        tool, () -> lease.secrets.mask(arguments), () -> ToolResults.of(tool, arguments, this));
  }

  /** For a trace, which begins with the wait for the directory, the probes and the launch. */
  public record Origin(
      Duration ago, Optional<String> model, boolean json, UnaryOperator<String> mask) {}

  public Origin origin() {
    return new Origin(
        judge.elapsed(), request.model(), request.answer().isPresent(), lease.secrets::mask);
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
