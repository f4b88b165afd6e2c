package dev.agentcli.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.agentcli.Cleanup;
import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One process and its protocol: bytes become records, records become events, and the exit becomes a
 * verdict. Every ending takes the same way, through {@link #windUp()}.
 */
final class Dialogue implements RecordReader.Sink {
  /** How a process ended. */
  record Ending(Verdict verdict, ExitStatus status, Cleanup cleanup, String stderr, long records) {}

  private static final Logger LOG = LoggerFactory.getLogger(Dialogue.class);
  private static final Duration STOP_GRACE = Duration.ofSeconds(5);
  private static final Duration LINGER = Duration.ofSeconds(3);
  private static final int MAX_STDERR_LINE = 4 << 20;
  private static final int STDERR_TAIL = 8192;

  private final RunningProcess process;
  private final CompletableFuture<ExitStatus> exit;
  private final Protocol protocol;
  private final Settings settings;
  private final TurnLog log;
  private final EventBuffer events;
  private final Consumer<Ending> onEnd;
  private final Out out;
  private final UnaryOperator<String> redactor;
  private final StdinWriter stdin;
  private final Pump stdout = new Pump();
  private final Pump stderr = new Pump();
  private final Alarm idle = new Alarm();
  private final Alarm linger = new Alarm();
  private final Alarm wake = new Alarm();
  private final AtomicReference<@Nullable Verdict> override = new AtomicReference<>();
  private final AtomicBoolean windingUp = new AtomicBoolean();
  private final CompletableFuture<Void> started = new CompletableFuture<>();
  private volatile boolean finalRecordSeen;

  // Guarded by this, as are all calls to the protocol and the log.
  private final StringBuilder stderrTail = new StringBuilder();
  private long records;
  private @Nullable Verdict finished;
  private boolean ended;

  Dialogue(
      RunningProcess process,
      Protocol protocol,
      Settings settings,
      TurnLog log,
      EventBuffer events,
      Consumer<Ending> onEnd) {
    this.process = process;
    exit = process.onExit();
    this.protocol = protocol;
    this.settings = settings;
    this.log = log;
    this.events = events;
    this.onEnd = onEnd;
    out = new ProtocolOut(log, this, Optional.empty());
    redactor = settings.environment().redactor();
    stdin = new StdinWriter(process.stdin());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // windUp() reports through onEnd.
  void start(Request request) {
    try {
      call(Json.MISSING, 0, () -> protocol.begin(request, out));
      pump(
          stdout,
          "stdout",
          process.stdout(),
          new Framer(settings.limits().maxRecordBytes(), new RecordReader(this)));
      pump(stderr, "stderr", process.stderr(), new Framer(MAX_STDERR_LINE, new StderrLines()));
      watchSilence();
      exit.whenComplete((status, error) -> windUp());
    } finally {
      started.complete(null);
    }
  }

  private void pump(Pump pump, String name, InputStream pipe, Framer framer) {
    Pump.Sink sink =
        new Pump.Sink() {
          @Override
          public void bytes(byte[] bytes, int count) throws InterruptedException {
            framer.feed(bytes, count);
            events.awaitRoom(count);
          }

          @Override
          public void end() {
            framer.flush();
          }
        };
    pump.start(name, pipe, sink, this::broke);
  }

  @Override
  public void record(Json record, int bytes) {
    call(
        record,
        bytes,
        () -> {
          records++;
          protocol.record(record, out);
        });
  }

  @Override
  public void lost(Protocol.Loss loss, String warning) {
    call(
        Json.of(loss.start()),
        loss.start().length(),
        () -> {
          out.warning(warning);
          if (protocol.lost(loss, out)) {
            log.doubtAnswer();
          }
        });
  }

  @Override
  public void noise(String line, String warning) {
    call(Json.of(line), line.length(), () -> out.warning(warning));
  }

  private final class StderrLines implements Framer.Sink {
    @Override
    public void line(byte[] bytes, int offset, int length) {
      String line =
          redact(Text.withoutEscapes(new String(bytes, offset, length, UTF_8)).stripTrailing());
      if (line.isEmpty()) {
        return;
      }
      call(
          Json.MISSING,
          length,
          () -> {
            stderrTail.append(Text.tail(line, STDERR_TAIL)).append('\n');
            if (stderrTail.length() > 4 * STDERR_TAIL) {
              stderrTail.delete(0, stderrTail.length() - 2 * STDERR_TAIL);
            }
            out.emit(new Event.StderrLine(line));
            protocol.stderr(line, out);
          });
    }

    @Override
    public void oversized(byte[] start, long length) {
      line(start, 0, start.length);
      call(Json.MISSING, 0, () -> out.warning("Cut a stderr line of " + length + " bytes"));
    }
  }

  private synchronized void call(Json record, long bytes, Runnable action) {
    if (!ended) {
      log.handling(record, bytes);
      try {
        action.run();
      } catch (RuntimeException | Error e) {
        broke(e);
      }
    }
  }

  private void broke(Throwable cause) {
    LOG.warn("The output of {} could not be decoded", settings.engineId(), cause);
    abort(Verdict.failed(Failure.Kind.PROTOCOL, "The CLI's output could not be decoded: " + cause));
  }

  private void watchSilence() {
    long silent =
        Math.min(events.nanosSinceBlocked(), Math.min(stdout.silentNanos(), stderr.silentNanos()));
    long left = settings.limits().idleTimeout().toNanos() - silent;
    if (left > 0) {
      idle.set(Duration.ofNanos(left), this::watchSilence);
    } else {
      interrupt(new Verdict.TimedOut(TurnResult.Deadline.IDLE));
    }
  }

  StdinWriter stdin() {
    return stdin;
  }

  String redact(String text) {
    return redactor.apply(text);
  }

  void wakeAfter(Duration delay) {
    wake.set(
        delay, () -> Threads.start("wake", () -> call(Json.MISSING, 0, () -> protocol.wake(out))));
  }

  void expectExit(boolean expected) {
    if (expected && !finalRecordSeen) {
      linger.set(LINGER, this::endLingering);
    } else if (!expected && finalRecordSeen) {
      linger.clear();
    }
    finalRecordSeen = expected;
  }

  synchronized void finish(Verdict verdict) {
    finished = verdict;
    expectExit(true);
  }

  private void endLingering() {
    // While the host held the reader back, more records may have waited in the pipe.
    if (events.nanosSinceBlocked() < LINGER.toNanos()) {
      linger.set(LINGER, this::endLingering);
    } else if (finalRecordSeen) {
      windUp();
    }
  }

  /** Ends the process for the host's reason, which is the verdict unless the turn had finished. */
  void interrupt(Verdict reason) {
    if (finalRecordSeen || exit.isDone()) {
      windUp();
    } else {
      abort(reason);
    }
  }

  /** Ends the process with this verdict, unless another came first. */
  void abort(Verdict verdict) {
    override.compareAndSet(null, verdict);
    windUp();
  }

  private void windUp() {
    if (windingUp.compareAndSet(false, true)) {
      events.lift(true);
      Threads.start("cleanup", () -> onEnd.accept(stopAndJudge()));
    }
  }

  private Ending stopAndJudge() {
    started.join();
    List.of(idle, linger, wake).forEach(Alarm::close);
    boolean stopped = !exit.isDone();
    Cleanup cleanup;
    try {
      cleanup = process.stop(STOP_GRACE);
      Pump.drain(process, cleanup, List.of(stdout, stderr));
    } catch (RuntimeException | Error e) {
      LOG.warn("The launcher failed to stop process {}", process.pid(), e);
      cleanup = Cleanup.unconfirmed(List.of(process.pid()), "The launcher failed: " + e);
    }
    ExitStatus status = statusAfterStop();
    synchronized (this) {
      String tail = Text.tail(stderrTail, STDERR_TAIL).strip();
      Verdict verdict = judge(new Protocol.Exit(status, stopped, records, tail));
      ended = true;
      return new Ending(verdict, status, cleanup, tail, records);
    }
  }

  /** A launcher may learn of the exit a moment after its stop, or never if the process survived. */
  private ExitStatus statusAfterStop() {
    try {
      return exit.get(1, TimeUnit.SECONDS);
    } catch (InterruptedException | ExecutionException | TimeoutException e) {
      return ExitStatus.unknown();
    }
  }

  private Verdict judge(Protocol.Exit end) {
    AtomicReference<@Nullable Verdict> own = new AtomicReference<>();
    call(Json.MISSING, 0, () -> own.set(requireNonNull(protocol.exited(end, out), "verdict")));
    Verdict forced = override.get();
    if (forced != null) {
      return forced;
    }
    Verdict verdict = finished != null ? finished : requireNonNull(own.get());
    boolean completed = verdict instanceof Verdict.Completed;
    boolean unexplained =
        verdict instanceof Verdict.Failed failed
            && failed.failure().kind() == Failure.Kind.INCOMPLETE;
    if (log.isAnswerInDoubt() && (completed || unexplained)) {
      return Verdict.failed(
          Failure.Kind.PROTOCOL,
          "A record that could have been the answer or an error was too long or broken");
    }
    if (completed && !end.stopped() && !end.status().isSuccess()) {
      log.warn("The turn finished, and then the CLI ended with " + end.status());
    }
    return verdict;
  }
}
