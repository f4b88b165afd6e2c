package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Cleanup;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.concurrent.Alarm;
import dev.agentcli.internal.concurrent.Threads;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.EventBuffer;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.host.Approvals;
import dev.agentcli.internal.io.Framer;
import dev.agentcli.internal.io.Pump;
import dev.agentcli.internal.io.RecordReader;
import dev.agentcli.internal.io.StderrReader;
import dev.agentcli.internal.io.StdinWriter;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process and its protocol: bytes become records, records become events of the current turn,
 * and a finish or the exit becomes its verdict. Every stop takes the same way, through {@link
 * #windUp()}. The lock serialises all calls to the protocol and to the turn's log.
 */
final class CliProcess implements RecordReader.Sink {
  private static final Logger LOG = LoggerFactory.getLogger(CliProcess.class);
  private static final Duration LINGER = Duration.ofSeconds(3);
  private static final Duration ASK_GRACE = Duration.ofSeconds(2);
  private static final Duration STOP_GRACE = Duration.ofSeconds(5);

  final String cliVersion;
  final Launch.Start plan;
  private final AgentState agent;
  private final RunningProcess process;
  private final Protocol protocol;
  private final CompletableFuture<ExitStatus> exit;
  private final Consumer<Cleanup> onStopped;
  private final UnaryOperator<String> redactor;
  private final StdinWriter stdin;
  private final StderrReader stderrReader;
  private final Pump stdout = new Pump();
  private final Pump stderr = new Pump();
  private final Alarm idle = new Alarm();
  private final Alarm linger = new Alarm();
  private final Alarm wake = new Alarm();
  private final AtomicBoolean windingUp = new AtomicBoolean();
  private final CompletableFuture<Void> started = new CompletableFuture<>();
  private final CompletableFuture<Void> finishedWhileStopping = new CompletableFuture<>();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  /** The turn that records are credited to. Between turns, one with no prompt that nobody reads. */
  private volatile Attempt current;

  private volatile String sessionId = "";
  private String model = "";
  private boolean hadTurn;
  private boolean ended;

  CliProcess(
      AgentState agent,
      Launch.Start plan,
      String cliVersion,
      RunningProcess process,
      TurnRequest request,
      Consumer<Cleanup> onStopped) {
    this.agent = agent;
    this.plan = plan;
    this.cliVersion = cliVersion;
    this.process = process;
    this.onStopped = onStopped;
    protocol = plan.protocol();
    exit = process.onExit();
    redactor = agent.settings().redactor();
    stdin = new StdinWriter(process.stdin());
    stderrReader =
        new StderrReader(
            redactor,
            this::stderrLine,
            warning -> call(Json.MISSING, 0, out -> out.warning(warning)));
    current = between(request);
  }

  /** A turn's share of this process, which starts with {@link #start} or {@link #next}. */
  Attempt exchange(
      TurnRequest request, TurnLog log, EventBuffer events, Consumer<Attempt.Ending> onEnd) {
    String unnamed = UUID.randomUUID().toString();
    return new Attempt(
        request,
        log,
        events,
        turn ->
            new Approvals(
                agent,
                request,
                () -> sessionId.isEmpty() ? unnamed : sessionId,
                (id, call, allowed, reason, abort) ->
                    answer(turn, id, call, allowed, reason, abort)),
        onEnd);
  }

  private Attempt between(TurnRequest last) {
    TurnRequest request = last.withoutPrompt();
    EventBuffer unread = new EventBuffer(null);
    unread.futureTaken();
    return exchange(
        request,
        new TurnLog(agent.settings().engineId(), request, unread, session -> {}),
        unread,
        ending -> {});
  }

  /** Shakes hands and starts reading, with the first turn or ahead of it. */
  @SuppressWarnings("FutureReturnValueIgnored") // windUp() reports through the turn.
  void start(@Nullable Attempt first) {
    try {
      if (first != null) {
        current = first;
      }
      call(Json.MISSING, 0, out -> protocol.open(current.request, out));
      if (first != null) {
        begin(first);
      } else {
        idle.set(agent.settings().keepWarm, this::endIfIdle);
      }
      stdout.start(
          "stdout",
          process.stdout(),
          sink(new Framer(agent.settings().maxRecordBytes, new RecordReader(this))),
          this::broke);
      stderr.start(
          "stderr",
          process.stderr(),
          sink(new Framer(StderrReader.MAX_LINE, stderrReader)),
          this::broke);
      exit.whenComplete((status, error) -> windUp());
    } finally {
      started.complete(null);
    }
  }

  /** Gives the warm process its next turn, unless it is ending. */
  synchronized boolean next(Attempt turn) {
    if (windingUp.get() || exit.isDone()) {
      return false;
    }
    TurnLog unread = current.log;
    if (!hadTurn) {
      plan.warnings().forEach(turn.log::warn);
      unread.warnings().forEach(turn.log::warn);
    } else if (unread.modelOutputs() > 0) {
      turn.log.warn(
          unread.modelOutputs()
              + " messages or tool calls came after the previous turn had ended, and belong to no turn");
    }
    current = turn;
    begin(turn);
    return true;
  }

  private synchronized void begin(Attempt turn) {
    hadTurn = true;
    turn.textsBefore = stdin.offered();
    call(
        Json.MISSING,
        0,
        out -> {
          out.session(sessionId);
          out.model(model);
          protocol.begin(turn.request, out);
        });
    watchSilence(turn);
  }

  private Pump.Sink sink(Framer framer) {
    return new Pump.Sink() {
      @Override
      public void bytes(byte[] bytes, int count) throws InterruptedException {
        current.events.batch(() -> framer.feed(bytes, count));
        current.events.awaitRoom(count);
      }

      @Override
      public void end() {
        framer.flush();
      }
    };
  }

  @Override
  public void record(Json record, int bytes) {
    call(
        record,
        bytes,
        out -> {
          current.records++;
          unknown = false;
          protocol.record(record, out);
          recognised |= !unknown;
        });
  }

  @Override
  public void lost(Protocol.Loss loss, String warning) {
    call(
        Json.of(loss.start()),
        loss.start().length(),
        out -> {
          out.warning(warning);
          if (protocol.lost(loss, out)) {
            current.log.doubtAnswer();
          }
        });
  }

  @Override
  public void noise(String line, String warning) {
    call(Json.of(line), line.length(), out -> out.warning(warning));
  }

  private void stderrLine(String line) {
    call(
        Json.MISSING,
        line.length(),
        out -> {
          out.emit(new Event.StderrLine(line));
          protocol.stderr(line, out);
        });
  }

  private synchronized void answer(
      Attempt turn, String id, ToolCall call, boolean allowed, String reason, boolean abort) {
    if (abort
        && turn.settle(
            Verdict.failed(
                Failure.Kind.PERMISSION_DENIED,
                "The approval handler aborted the turn at " + call.name()))) {
      windUp();
    }
    // An answer that lost the race with its turn's end must not let a tool run in the next.
    boolean allow = allowed && turn == current && turn.settled().isEmpty();
    call(
        Json.MISSING,
        0,
        out -> {
          if (!allow && turn == current) {
            out.denied(
                new Denial(call.name(), call.command().orElse(String.join(", ", call.paths()))));
          }
          protocol.answer(id, allow, allow || !allowed ? reason : "The turn has ended", out);
        });
  }

  private synchronized void call(Json record, long bytes, Consumer<Out> action) {
    if (ended) {
      return;
    }
    Attempt turn = current;
    turn.log.handling(record, bytes);
    try {
      action.accept(new ProtocolOut(turn, this, Optional.empty()));
    } catch (RuntimeException | Error e) {
      broke(e);
    }
    turn.log
        .passedCap()
        .ifPresent(
            cap ->
                abort(
                    turn,
                    Verdict.failed(
                        Failure.Kind.LIMIT_REACHED, "The turn passed its cap of " + cap)));
    Verdict verdict = turn.finished;
    if (verdict != null && turn == current && !turn.finalRecordSeen) {
      endWarm(turn, turn.doubting(verdict));
    }
  }

  /** Ends a turn and keeps its process. */
  private void endWarm(Attempt turn, Verdict verdict) {
    if (windingUp.get() || !turn.settle(verdict)) {
      return;
    }
    current = between(turn.request);
    turn.events.lift(true);
    wake.clear();
    epoch++;
    idle.set(agent.settings().keepWarm, this::endIfIdle);
    turn.approvals.close();
    Attempt.Ending ending =
        new Attempt.Ending(
            verdict,
            ExitStatus.unknown(),
            Cleanup.deferred(),
            stderrReader.takeTail(),
            turn.records,
            false);
    Threads.start("result", () -> turn.onEnd.accept(ending));
  }

  private void broke(Throwable cause) {
    LOG.warn("The output of {} could not be decoded", agent.settings().engineId(), cause);
    abort(
        current,
        Verdict.failed(Failure.Kind.PROTOCOL, "The CLI's output could not be decoded: " + cause));
  }

  private void watchSilence(Attempt turn) {
    long silent =
        Math.min(
            turn.nanosSinceWaitingForHost(), Math.min(stdout.silentNanos(), stderr.silentNanos()));
    long left = agent.settings().idleTimeout.toNanos() - silent;
    if (turn != current) {
      return;
    } else if (left > 0) {
      idle.set(Duration.ofNanos(left), () -> watchSilence(turn));
    } else {
      interrupt(turn, new Verdict.TimedOut(TurnResult.Deadline.IDLE));
    }
  }

  /** Takes the lock, so that no turn can begin in between. The timer must not wait for it. */
  private void endIfIdle() {
    Threads.start(
        "cleanup",
        () -> {
          synchronized (this) {
            if (!current.request.hasPrompt()) {
              windUp();
            }
          }
        });
  }

  StdinWriter stdin() {
    return stdin;
  }

  String redact(String text) {
    return redactor.apply(text);
  }

  /** Remembers what the CLI says once for all the turns of a process. */
  void named(String sessionId) {
    this.sessionId = sessionId;
  }

  void answersWith(String model) {
    this.model = model;
  }

  boolean unknown;
  private boolean recognised;
  private int epoch;

  private synchronized void later(int since, Consumer<Out> callback) {
    if (since == epoch && !windingUp.get()) {
      call(Json.MISSING, 0, callback);
    }
  }

  void after(Duration delay, Consumer<Out> callback) {
    int since = epoch;
    var unused = Threads.after(delay, () -> Threads.start("wake", () -> later(since, callback)));
  }

  <T> void probe(Function<Probes, T> work, BiConsumer<T, Out> callback) {
    int since = epoch;
    var probes = agent.inspector().probes(agent.settings(), new CompletableFuture<>());
    probes.privateFolder = process.privateFolder();
    Threads.start(
        "probe",
        () -> {
          try {
            T result = work.apply(probes);
            later(since, out -> callback.accept(result, out));
          } catch (RuntimeException e) {
            broke(e);
          }
        });
  }

  void retrying(Attempt turn, Failure cause) {
    long outputs = turn.log.modelOutputs();
    if (cause.kind() != Failure.Kind.AUTHENTICATION) {
      turn.rejections = 0;
    } else if (++turn.rejections == 3) {
      abort(turn, new Verdict.Failed(cause));
    } else {
      after(
          Duration.ofSeconds(7),
          out -> {
            if (outputs == turn.log.modelOutputs()
                && turn.rejections > (protocol.mayWorkInSilence() ? 1 : 0)) {
              out.abort(cause);
            }
          });
    }
  }

  void wakeAfter(Duration delay) {
    wake.set(delay, () -> Threads.start("wake", () -> call(Json.MISSING, 0, protocol::wake)));
  }

  void finish(Attempt turn, Verdict verdict) {
    if (!turn.request.hasPrompt()) {
      // A late or repeated ending is no turn's.
      return;
    }
    turn.finished = verdict;
    finishedWhileStopping(turn);
    if (!turn.request.isConversation()
        || stdin.isClosed()
        || verdict instanceof Verdict.FalseStart) {
      stdin.close();
      expectExit(turn, true);
    }
  }

  private void finishedWhileStopping(Attempt turn) {
    if (turn.settled().isPresent()) {
      finishedWhileStopping.complete(null);
    }
  }

  void expectExit(Attempt turn, boolean expected) {
    if (expected && !turn.finalRecordSeen) {
      linger.set(LINGER, () -> endLingering(turn));
    } else if (!expected && turn.finalRecordSeen) {
      linger.clear();
    }
    turn.finalRecordSeen = expected;
  }

  private void endLingering(Attempt turn) {
    // While the host held the reader back, more records may have waited in the pipe.
    if (turn.events.nanosSinceBlocked() < LINGER.toNanos()) {
      linger.set(LINGER, () -> endLingering(turn));
    } else if (turn.finalRecordSeen) {
      windUp();
    }
  }

  /** Ends the process for the host's reason, which is the verdict unless the turn had finished. */
  void interrupt(Attempt turn, Verdict reason) {
    if (turn.finalRecordSeen || exit.isDone()) {
      windUp();
    } else {
      abort(turn, reason);
    }
  }

  /** Ends the process with this verdict, unless the turn has one. */
  void abort(Attempt turn, Verdict verdict) {
    if (turn.settle(verdict)) {
      windUp();
    }
  }

  /** Ends the process, and waits for its clean-up. */
  void close() {
    windUp();
    stopped.join();
  }

  private void windUp() {
    if (windingUp.compareAndSet(false, true)) {
      current.events.lift(true);
      Threads.start("cleanup", this::stopAndJudge);
    }
  }

  private void stopAndJudge() {
    started.join();
    boolean byUs = !exit.isDone();
    Attempt turn = askToStop();
    Cleanup cleanup;
    try {
      cleanup = process.stop(STOP_GRACE);
      Pump.drain(process, cleanup, List.of(stdout, stderr));
    } catch (RuntimeException | Error e) {
      LOG.warn("The launcher failed to stop process {}", process.pid(), e);
      cleanup = Cleanup.unconfirmed(List.of(process.pid()), "The launcher failed: " + e);
    }
    // A launcher may learn of the exit a moment after its stop, or never if the process survived.
    ExitStatus status = await(exit, Duration.ofSeconds(1)).orElse(ExitStatus.unknown());
    turn.approvals.close();
    stdin.settle();
    String tail = stderrReader.takeTail();
    Attempt.Ending ending;
    synchronized (this) {
      ending =
          new Attempt.Ending(
              judge(turn, new Protocol.Exit(status, byUs, turn.records, recognised, tail)),
              status,
              cleanup,
              tail,
              turn.records,
              turn.records == 0 && stdin.offered() <= turn.textsBefore);
      ended = true;
    }
    onStopped.accept(cleanup);
    stopped.complete(null);
    turn.onEnd.accept(ending);
  }

  /** Lets a two-way CLI end its turn and save its session, before any signal. */
  private Attempt askToStop() {
    AtomicBoolean asked = new AtomicBoolean();
    Attempt turn;
    synchronized (this) {
      turn = current;
      turn.events.lift(true);
      List.of(idle, linger, wake).forEach(Alarm::close);
      if (!exit.isDone()
          && !stdin.isClosed()
          && turn.request.hasPrompt()
          && turn.finished == null) {
        call(Json.MISSING, 0, out -> asked.set(protocol.interrupt(out)));
      }
      turn.approvals.close();
    }
    if (asked.get()) {
      await(CompletableFuture.anyOf(exit, finishedWhileStopping), ASK_GRACE);
    }
    if (!turn.request.hasPrompt() || finishedWhileStopping.isDone()) {
      stdin.close();
      await(exit, ASK_GRACE);
    }
    return turn;
  }

  private static <T> Optional<T> await(Future<T> future, Duration limit) {
    try {
      return Optional.ofNullable(future.get(limit.toNanos(), TimeUnit.NANOSECONDS));
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      return Optional.empty();
    }
  }

  private Verdict judge(Attempt turn, Protocol.Exit end) {
    AtomicReference<@Nullable Verdict> own = new AtomicReference<>();
    call(Json.MISSING, 0, out -> own.set(requireNonNull(protocol.exited(end, out), "verdict")));
    Optional<Verdict> settled = turn.settled();
    if (settled.isPresent()) {
      return settled.get();
    }
    Verdict verdict =
        turn.doubting(turn.finished != null ? turn.finished : requireNonNull(own.get()));
    if (verdict instanceof Verdict.Completed && !end.stopped() && !end.status().isSuccess()) {
      turn.log.warn("The turn finished, and then the CLI ended with " + end.status());
    }
    return verdict;
  }
}
