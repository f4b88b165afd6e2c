package dev.agentcli.internal.turn;

import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Prompt;
import dev.agentcli.Session;
import dev.agentcli.Turn;
import dev.agentcli.TurnResult;
import dev.agentcli.TypedResult;
import dev.agentcli.TypedTurn;
import dev.agentcli.internal.answer.AnswerSchema;
import dev.agentcli.internal.concurrent.Alarm;
import dev.agentcli.internal.concurrent.Threads;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.ResultFuture;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.machine.AgentProbes;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One turn from its request to its result: the hold, the launch, the deadline and cancellation. */
public class RunningTurn implements Turn {
  /** What a conversation gives its turn. A single turn has a seat of its own, and leaves it. */
  record Place(Lease seat, BiConsumer<TurnResult, TurnLog> onResult) {}

  private static final Logger LOG = LoggerFactory.getLogger(RunningTurn.class);
  private static final int MAX_STARTS = 6;
  private static final Set<Failure.Kind> CUT_SHORT =
      Set.of(Failure.Kind.INCOMPLETE, Failure.Kind.CLI_ERROR, Failure.Kind.PROTOCOL);

  private final long startedAt = System.nanoTime();
  private final AgentState agent;
  private final Settings settings;
  private final TurnRequest request;
  private final Lease seat;
  private final @Nullable Place place;
  private final boolean typed;
  private final Delivery delivery;
  private final TurnLog log;
  private final Alarm deadline = new Alarm();

  /** Completes with the host's reason to end the turn, if it has one. */
  private final CompletableFuture<Verdict> stop = new CompletableFuture<>();

  private final AgentProbes probes;
  private volatile Consumer<Verdict> interruptProcess = reason -> {};

  // One thread at a time has these: the caller's, and then each clean-up thread.
  private String version = "";
  private String protocolName = "";
  private int starts;

  RunningTurn(
      AgentState agent,
      Prompt prompt,
      @Nullable Class<?> answer,
      @Nullable Consumer<? super Event> listener,
      @Nullable Place place) {
    this.agent = agent;
    this.place = place;
    settings = agent.settings();
    typed = answer != null;
    request = new TurnRequest(settings, prompt, answer, place != null);
    seat = place != null ? place.seat : new Lease(agent);
    delivery = new Delivery(agent, listener);
    log = new TurnLog(settings.engineId(), request, delivery.events, seat.hold::addSession);
    probes = agent.inspector().probes(settings, stop);
  }

  public static Turn start(
      AgentState agent, Prompt prompt, @Nullable Consumer<? super Event> listener) {
    return begin(new RunningTurn(agent, prompt, null, listener, null));
  }

  public static <T> TypedTurn<T> startTyped(AgentState agent, Prompt prompt, Class<T> answer) {
    return begin(new Typed<>(agent, prompt, answer, null));
  }

  static <R extends RunningTurn> R begin(R turn) {
    ((RunningTurn) turn).begin();
    return turn;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It only tidies up.
  private void begin() {
    delivery.delivered.whenComplete((result, error) -> deadline.close());
    delivery.published.thenRun(() -> settings.group.remove(this));
    try {
      settings.group.add(this);
      deadline.set(
          settings.timeout, () -> interrupt(new Verdict.TimedOut(TurnResult.Deadline.TURN)));
      if (place == null) {
        seat.hold.acquire(
            request.writableDirectories(), request.resumed(), settings.busyWait, probes);
      }
      launch();
    } catch (AgentProbes.Stopped e) {
      finishWithoutProcess(stop.join());
    } catch (RuntimeException | Error e) {
      if (place == null) {
        seat.leave();
      }
      settings.group.remove(this);
      delivery.refuse(e);
      throw e;
    }
    delivery.start(this);
  }

  private void launch() {
    Installation installation = agent.inspector().installation(settings, request.needs(), probes);
    version = installation.version();
    probes.checkNotStopped();
    CliProcess warm = seat.dialogue().orElse(null);
    if (starts == 0
        && warm != null
        && warm.plan.protocol().accepts(request, probes)
        && attach(warm, true)) {
      return;
    }
    seat.stopProcess();
    Launch launch = settings.engine.plan(request, installation, probes);
    if (launch instanceof Launch.Start plan) {
      if (starts == 0) {
        plan.warnings().forEach(log::warn);
      }
      attach(seat.launch(plan, installation, request, probes), false);
    } else {
      finishWithoutProcess(new Verdict.Failed(((Launch.Fail) launch).failure()));
    }
  }

  private boolean attach(CliProcess dialogue, boolean warm) {

    Attempt exchange =
        dialogue.exchange(request, log, delivery.events, ending -> exchangeEnded(ending, warm));
    version = dialogue.cliVersion;
    protocolName = dialogue.plan.protocolName();
    Consumer<Verdict> interrupter = reason -> dialogue.interrupt(exchange, reason);
    interruptProcess = interrupter;
    if (!warm) {
      starts++;
      dialogue.start(exchange);
    } else if (!dialogue.next(exchange)) {
      return false;
    }
    if (stop.isDone()) {
      interrupter.accept(stop.join());
    }
    return true;
  }

  private void exchangeEnded(Attempt.Ending ending, boolean warm) {
    Verdict verdict = ending.verdict();
    if (verdict instanceof Verdict.Failed failed
        && CUT_SHORT.contains(failed.failure().kind())
        && !settings.grouped
        && Threads.isJvmShuttingDown()) {
      // The launcher's shutdown hook has stopped the CLI.
      verdict = new Verdict.Cancelled();
    }
    // A warm process can die just before its turn, and then the prompt has reached nobody.
    boolean wasDead =
        warm && ending.unheard() && verdict instanceof Verdict.Failed && ending.cleanup().isClean();
    if (verdict instanceof Verdict.FalseStart falseStart) {
      verdict = new Verdict.Failed(falseStart.failure());
    }
    if (wasDead
        || (ending.verdict() instanceof Verdict.FalseStart
            && starts < MAX_STARTS
            && ending.cleanup().isClean())) {
      try {
        startAgain(((Verdict.Failed) verdict).failure(), wasDead);
        return;
      } catch (AgentProbes.Stopped e) {
        verdict = stop.join();
      } catch (RuntimeException | Error e) {
        log.warn("Could not start again: " + e.getMessage());
      }
    }
    if (ending.records() == 0 && verdict instanceof Verdict.Failed) {
      // The CLI may have updated itself since it was inspected.
      agent.inspector().forget();
    }
    finish(verdict, ending.status(), ending.cleanup(), ending.stderr());
  }

  private void startAgain(Failure reason, boolean atOnce) {
    if (!atOnce) {
      // Random, so that turns which collided once do not collide again.
      Duration delay =
          Duration.ofMillis(ThreadLocalRandom.current().nextLong(200, 1000L * Math.max(1, starts)));
      log.emit(new Event.Retry(reason.message(), Optional.of(delay), Json.MISSING));
      probes.pause(delay);
    }
    delivery.events.lift(false);
    launch();
  }

  private void finishWithoutProcess(Verdict verdict) {
    finish(
        verdict,
        ExitStatus.unknown(),
        seat.dialogue().isPresent() && place != null ? Cleanup.deferred() : Cleanup.confirmed(),
        "");
  }

  private void finish(Verdict verdict, ExitStatus status, Cleanup cleanup, String stderr) {
    seat.add(probes.weakest(Cleanup.confirmed()));
    AnswerSchema.Answer answer = null;
    Verdict judged = verdict;
    if (verdict instanceof Verdict.Completed completed && request.answer().isPresent()) {
      try {
        answer = request.answer().get().read(completed.text());
      } catch (AnswerSchema.Invalid e) {
        judged = Verdict.failed(Failure.Kind.INVALID_OUTPUT, String.valueOf(e.getMessage()));
      }
    }
    if (judged instanceof Verdict.Failed failed) {
      Failure failure = failed.failure();
      judged =
          new Verdict.Failed(
              new Failure(
                  failure.kind(),
                  settings.redactor().apply(failure.message()),
                  failure.retryable(),
                  failure.retryAfter(),
                  stderr));
    }
    TurnResult.Builder builder =
        log.close(judged)
            .exitStatus(status)
            .cleanup(place == null ? seat.leave() : probes.weakest(cleanup))
            .cliVersion(version)
            .protocol(protocolName)
            .duration(Duration.ofNanos(System.nanoTime() - startedAt));
    if (verdict instanceof Verdict.Completed completed) {
      builder.text(completed.text());
    }
    if (answer != null) {
      builder.json(answer.json());
    }
    TurnResult result =
        typed ? builder.build(answer == null ? null : answer.value()) : builder.build();
    LOG.debug(
        "A {} turn ended as {} after {}, clean-up {}",
        settings.engineId(),
        result.outcome(),
        result.duration(),
        result.cleanup());
    if (place != null) {
      place.onResult.accept(result, log);
    }
    delivery.end(result);
  }

  boolean hasResult() {
    return delivery.delivered.isDone();
  }

  private void interrupt(Verdict reason) {
    if (stop.complete(reason)) {
      delivery.losePatience();
      if (!delivery.ended.isDone()) {
        interruptProcess.accept(reason);
      }
    }
  }

  @Override
  public Iterable<Event> events() {
    return () -> delivery.iterator(this::cancel);
  }

  @Override
  public TurnResult result() {
    try {
      return delivery.await(this::cancel).join();
    } catch (CompletionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException thrown ? thrown : e;
    }
  }

  @Override
  public CompletableFuture<TurnResult> future() {
    return ResultFuture.of(delivery.delivered, delivery.events, this::cancel);
  }

  @Override
  public Optional<Session> session() {
    return delivery.ended.isDone() ? delivery.ended.join().session() : log.session();
  }

  @Override
  public void cancel() {
    interrupt(new Verdict.Cancelled());
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Only the wait matters here.
  public void close() {
    cancel();
    delivery.await(this::cancel);
  }

  /** A turn whose result has a value. */
  static final class Typed<T> extends RunningTurn implements TypedTurn<T> {
    Typed(AgentState agent, Prompt prompt, Class<T> answer, @Nullable Place place) {
      super(agent, prompt, answer, null, place);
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
