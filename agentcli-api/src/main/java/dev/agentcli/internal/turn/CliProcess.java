package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.Settings;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.EventSink;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.io.Pipes;
import dev.agentcli.internal.machine.Survivors;
import dev.agentcli.spi.Launch;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The life of one CLI process, as a state machine. Everything that happens to it is an {@link
 * Input} to {@link #handle}, under one lock. A state has at most one timer, which dies with it.
 * docs/contributing/architecture.md has the table of states.
 */
final class CliProcess {
  private static final Duration LINGER = Duration.ofSeconds(3);
  private static final Duration ASK_GRACE = Duration.ofSeconds(2);
  private static final Duration STOP_GRACE = Duration.ofSeconds(5);

  final Launch.Start plan;
  final String cliVersion;
  private final Lease lease;
  private final Settings settings;
  private final Scheduler scheduler;
  private final Pipes pipes;
  private final ProtocolDriver driver;
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  /** What the protocol causes waits here until its call has returned. */
  private final Deque<Input> inputs = new ArrayDeque<>();

  private volatile Optional<Set<Long>> own = Optional.empty();
  private boolean handling;
  private volatile State state;

  /** A process that has not been spoken to, for its first turn or ahead of it. */
  CliProcess(
      Lease lease,
      Launch.Start plan,
      String cliVersion,
      RunningProcess process,
      TurnRequest request,
      @Nullable Attempt first) {
    this.lease = lease;
    this.plan = plan;
    this.cliVersion = cliVersion;
    settings = request.settings();
    scheduler = settings.scheduler;
    pipes = new Pipes(process, scheduler);
    driver = new ProtocolDriver(this, lease, request, plan.protocol(), process, pipes);
    state = first == null ? new Idle(request, true) : new Running(first);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The exit is an input like any other.
  synchronized void start() {
    State first = state;
    first.enter();
    call(
        out -> {
          plan.protocol().open(first.log.request(), out);
          if (first.turn != null) {
            driver.begin(first.turn, out);
          }
        });
    driver.startReading();
    pipes.exit().thenRun(() -> handle(new Input.Exit()));
  }

  /** Gives a warm process its next turn, unless it is ending. */
  synchronized boolean begin(Attempt turn) {
    boolean waiting = state instanceof Idle && !pipes.exit().isDone();
    if (waiting) {
      handle(new Input.Begin(turn));
    }
    return waiting;
  }

  /** Ends the process, and waits for its clean-up. */
  void close() {
    handle(new Input.Close());
    stopped.join();
  }

  /** Those of its latest turn. */
  Settings settings() {
    return state.log.request().settings();
  }

  /** Takes the processes that are alive now for the CLI's own. */
  void noteOwnProcesses() {
    own = pipes.living();
  }

  /** The processes that have been started since and still run, if that can be known. */
  Optional<List<Long>> leftRunning() {
    Optional<Set<Long>> before = own;
    return stopped.isDone()
        ? Optional.of(List.of())
        : before.flatMap(
            known ->
                pipes
                    .living()
                    .map(
                        now -> now.stream().filter(pid -> !known.contains(pid)).sorted().toList()));
  }

  EventSink events() {
    return state.log.events();
  }

  /** Has the protocol handle something that is no record. */
  void call(Consumer<Out> action) {
    handle(new Input.Call(Json.MISSING, 0, action));
  }

  synchronized void handle(Input input) {
    if (input instanceof Input.Abort abort && state.turn != null) {
      // At once, so that it outranks a finish in the same call.
      state.turn.settle(abort.verdict());
    }
    inputs.add(input);
    if (handling) {
      return;
    }
    handling = true;
    try {
      for (Input next = inputs.poll(); next != null; next = inputs.poll()) {
        step(next);
      }
    } finally {
      handling = false;
    }
  }

  private void step(Input input) {
    State now = state;
    if (input instanceof Input.Steer steer) {
      steer(
          steer,
          now instanceof Running && now.turn == steer.turn() && steer.turn().finished == null);
    } else if (!(input instanceof Input.Call call)) {
      State next = now.next(input);
      if (next != now) {
        now.timer.cancel();
        state = next;
        next.enter();
      }
    } else if (!(now instanceof Stopped)) {
      driver.call(now.log, now.turn, call);
    }
  }

  private void steer(Input.Steer steer, boolean inTime) {
    if (inTime) {
      String id = driver.steering.add(steer.text(), steer.taken());
      call(out -> plan.protocol().steer(id, steer.text(), out));
    } else {
      // Nothing depends on it yet.
      steer.taken().complete(false);
    }
  }

  private abstract sealed class State permits Idle, Running, Finishing, Stopping, Stopped {
    final TurnLog log;
    final @Nullable Attempt turn;
    Scheduler.Timer timer = () -> {};

    State(TurnLog log, @Nullable Attempt turn) {
      this.log = log;
      this.turn = turn;
    }

    abstract void enter();

    /** The state after this input, which is this one if the input means nothing here. */
    abstract State next(Input input);

    void timeoutAfter(Duration delay) {
      timer.cancel();
      timer =
          scheduler.after(
              delay,
              () -> {
                synchronized (CliProcess.this) {
                  if (state == this) {
                    handle(new Input.Timeout());
                  }
                }
              });
    }

    /** Whether the input ends the process in every state. */
    boolean stops(Input input) {
      return input instanceof Input.Exit
          || input instanceof Input.Abort
          || input instanceof Input.Close
          || (input instanceof Input.Interrupt interrupt && interrupt.turn() == turn);
    }
  }

  /** Warm, with no turn. What the CLI says now goes to a log that nobody reads. */
  private final class Idle extends State {
    private final boolean aheadOfFirst;

    Idle(TurnRequest last, boolean aheadOfFirst) {
      super(new TurnLog(last.withoutPrompt(), EventSink.NOBODY, lease.secrets, id -> {}), null);
      this.aheadOfFirst = aheadOfFirst;
    }

    @Override
    void enter() {
      timeoutAfter(settings.keepWarm);
    }

    @Override
    State next(Input input) {
      if (input instanceof Input.Begin begin) {
        TurnLog next = begin.turn().log;
        if (aheadOfFirst) {
          plan.warnings().forEach(next::warn);
          log.warnings().forEach(next::warn);
        } else if (log.modelOutputs() > 0) {
          next.warn(
              log.modelOutputs()
                  + " messages or tool calls came after the previous turn had ended, and belong to no turn");
        }
        call(out -> driver.begin(begin.turn(), out));
        return new Running(begin.turn());
      }
      return stops(input) || input instanceof Input.Timeout ? new Stopping(this) : this;
    }
  }

  /** The CLI works on a turn. The timer bounds its silence. */
  private final class Running extends State {
    private final Attempt attempt;

    Running(Attempt attempt) {
      super(attempt.log, attempt);
      this.attempt = attempt;
    }

    @Override
    void enter() {
      log.events().lift(false);
      driver.hostCalls.accept();
      timeoutAfter(settings.idleTimeout);
    }

    @Override
    State next(Input input) {
      if (input instanceof Input.Finish && attempt.settled == null) {
        return finish(requireNonNull(attempt.finished));
      } else if (input instanceof Input.ExpectExit exit && exit.expected()) {
        return new Finishing(attempt);
      } else if (input instanceof Input.Timeout) {
        long silent = Math.min(pipes.silentNanos(), driver.hostCalls.nanosSinceWaiting());
        Duration left = settings.idleTimeout.minusNanos(silent);
        if (left.compareTo(Duration.ZERO) > 0) {
          timeoutAfter(left);
          return this;
        }
        return interrupted(new Verdict.TimedOut(TurnResult.Deadline.IDLE));
      } else if (!stops(input)) {
        return this;
      }
      return interrupted(
          input instanceof Input.Interrupt interrupt
              ? interrupt.reason()
              : new Verdict.Cancelled());
    }

    /** A CLI that has exited is judged by what it printed, whatever the host wants by then. */
    private State interrupted(Verdict reason) {
      if (!pipes.exit().isDone()) {
        attempt.settle(reason);
      }
      return new Stopping(this);
    }

    private State finish(Verdict verdict) {
      if (!log.request().isConversation()
          || pipes.stdin().isClosed()
          || verdict instanceof Verdict.FalseStart) {
        pipes.stdin().close();
        return new Finishing(attempt);
      }
      log.events().lift(true);
      driver.endTurn();
      Verdict judged = attempt.verdict(verdict);
      String stderr = driver.stderr();
      // Queued, so that whoever has the result finds the process idle and its timer set.
      call(out -> end(attempt, judged, ExitStatus.unknown(), Cleanup.deferred(), stderr));
      return new Idle(log.request(), false);
    }
  }

  /** The final record has been seen, and the exit is expected. The verdict stands. */
  private final class Finishing extends State {
    private final Attempt attempt;

    Finishing(Attempt attempt) {
      super(attempt.log, attempt);
      this.attempt = attempt;
    }

    @Override
    void enter() {
      // A record that says otherwise must not wait in the pipe while the timer runs.
      log.events().lift(true);
      timeoutAfter(LINGER);
    }

    @Override
    State next(Input input) {
      if (input instanceof Input.Finish) {
        pipes.stdin().close();
      } else if (input instanceof Input.ExpectExit exit && !exit.expected()) {
        return new Running(attempt);
      }
      return stops(input) || input instanceof Input.Timeout ? new Stopping(this) : this;
    }
  }

  private enum Step {
    /** The protocol sends its last words: the interrupt, and refusals of open requests. */
    NOTIFYING,
    /** The CLI was asked to end its turn, so that it saves its session. */
    INTERRUPTING,
    /** Its stdin is closed, and it may exit by itself. */
    CLOSING,
    /** It is signalled and killed, and the clean-up verified. */
    KILLING
  }

  /** The one way in which every process ends. Records are still read. */
  private final class Stopping extends State {
    private final boolean lingered;
    private final boolean byUs = !pipes.exit().isDone();
    private Step step = Step.NOTIFYING;
    private boolean asked;

    Stopping(State from) {
      super(from.log, from.turn);
      lingered = from instanceof Finishing;
    }

    @Override
    void enter() {
      log.events().lift(true);
      if (byUs && !pipes.stdin().isClosed() && turn != null && turn.finished == null) {
        call(out -> asked = plan.protocol().interrupt(out));
      }
      driver.stop();
      call(out -> handle(new Input.Notified()));
    }

    @Override
    State next(Input input) {
      if (input instanceof Input.CleanedUp done) {
        return new Stopped(this, done);
      }
      boolean finished = turn == null || turn.finished != null;
      if (step == Step.NOTIFYING && input instanceof Input.Notified) {
        if (pipes.exit().isDone() || lingered || !(finished || asked)) {
          kill();
        } else {
          await(finished ? Step.CLOSING : Step.INTERRUPTING);
        }
      } else if (step == Step.INTERRUPTING && input instanceof Input.Finish) {
        await(Step.CLOSING);
      } else if ((step == Step.INTERRUPTING || step == Step.CLOSING)
          && (input instanceof Input.Exit || input instanceof Input.Timeout)) {
        kill();
      }
      return this;
    }

    private void await(Step next) {
      step = next;
      if (next == Step.CLOSING) {
        pipes.stdin().close();
      }
      timeoutAfter(ASK_GRACE);
    }

    private void kill() {
      step = Step.KILLING;
      timer.cancel();
      Runnable cleanUp =
          () -> {
            // First, since their files are among the CLI's.
            Cleanup ofCommands = driver.shell.awaitIdle();
            Cleanup cleanup = Survivors.weaker(pipes.close(STOP_GRACE), ofCommands);
            handle(new Input.CleanedUp(cleanup, pipes.status()));
          };
      if (!scheduler.tryStart("cleanup", cleanUp)) {
        // The CLI may be what uses up the threads, so it is killed with none.
        scheduler.after(
            Duration.ZERO,
            () -> {
              driver.shell.kill();
              pipes.stop(Duration.ZERO);
              scheduler.execute("cleanup", cleanUp);
            });
      }
    }
  }

  /** Nothing is left to happen. Entering it ends the turn. */
  private final class Stopped extends State {
    private final boolean byUs;
    private final Input.CleanedUp done;

    Stopped(Stopping from, Input.CleanedUp done) {
      super(from.log, from.turn);
      byUs = from.byUs;
      this.done = done;
    }

    @Override
    void enter() {
      driver.port.close();
      lease.survivors.add(pipes, done.cleanup());
      if (turn == null) {
        lease.directoryHold.keepFor(log.request(), done.cleanup());
      }
      stopped.complete(null);
      if (turn != null) {
        String stderr = driver.stderr();
        Verdict verdict = driver.judge(turn, done.status(), byUs, stderr);
        end(turn, verdict, done.status(), done.cleanup(), stderr);
      }
    }

    @Override
    State next(Input input) {
      return this;
    }
  }

  /** On another thread, since the turn may start again, and its result runs the user's code. */
  private void end(
      Attempt turn, Verdict verdict, ExitStatus status, Cleanup cleanup, String stderr) {
    driver.steering.close();
    boolean unheard = turn.records == 0 && pipes.stdin().offered() <= turn.textsBefore;
    Attempt.Ending ending =
        new Attempt.Ending(verdict, status, cleanup, stderr, turn.records, unheard, pipes.lost());
    scheduler.execute(
        "result",
        () -> {
          driver.shell.awaitIdle();
          turn.onEnd.accept(ending);
        });
  }
}
