package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Event;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.internal.command.ShellTool;
import dev.agentcli.internal.concurrent.Scheduler;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.host.Approvals;
import dev.agentcli.internal.host.HostCalls;
import dev.agentcli.internal.host.HostPort;
import dev.agentcli.internal.host.HostTools;
import dev.agentcli.internal.host.ToolHook;
import dev.agentcli.internal.io.Framer;
import dev.agentcli.internal.io.Pipes;
import dev.agentcli.internal.io.Pump;
import dev.agentcli.internal.io.RecordReader;
import dev.agentcli.internal.io.StderrReader;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.RunningProcess;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes every call to one process's protocol: for its records, its callbacks and its exit. Whatever
 * the protocol throws fails the turn. Guarded by the process's lock, except for the reading.
 */
final class ProtocolDriver implements RecordReader.Sink {
  private static final Logger LOG = LoggerFactory.getLogger(ProtocolDriver.class);

  final CliProcess process;
  final Protocol protocol;
  final Pipes pipes;
  final HostCalls hostCalls;
  final Approvals approvals;
  final ToolHook hook;
  final HostTools tools;
  final ShellTool shell;
  final HostPort port;
  final Steering steering;
  final RejectedCredentials credentials = new RejectedCredentials();

  // What the CLI says once for all the turns of a process.
  volatile String sessionId = "";
  String model = "";

  private final Lease lease;
  private final RunningProcess running;
  private final Scheduler scheduler;
  private final StderrReader stderr;
  private final Map<Object, Scheduler.Timer> callbacks = new HashMap<>();
  private final CompletableFuture<Verdict> stopping = new CompletableFuture<>();
  private Optional<String> askedModel;
  private boolean recognised;

  ProtocolDriver(
      CliProcess process,
      Lease lease,
      TurnRequest request,
      Protocol protocol,
      RunningProcess running,
      Pipes pipes) {
    this.process = process;
    this.lease = lease;
    this.protocol = protocol;
    this.running = running;
    this.pipes = pipes;
    scheduler = lease.settings.scheduler;
    hostCalls = new HostCalls(scheduler, process::call);
    approvals =
        new Approvals(
            hostCalls, lease.agent.grants(), () -> sessionId.isEmpty() ? this : sessionId);
    askedModel = request.model();
    steering = new Steering(scheduler);
    hook = new ToolHook(hostCalls, lease.settings);
    shell =
        new ShellTool(
            request,
            lease.resources().commands(),
            lease.probes(stopping).of(running),
            lease.secrets,
            lease.survivors,
            new ShellTool.Wiring(
                hostCalls, approvals, process::call, process::events, protocol::afterCommand));
    tools = new HostTools(lease.settings.tools, shell, hostCalls, process::call);
    port = lease.resources().port();
    stderr =
        new StderrReader(
            lease.secrets, this::stderrLine, warning -> process.call(out -> out.warning(warning)));
  }

  void startReading() {
    port.serve(tools, this::called);
    pipes.start(
        sink(new Framer(lease.settings.maxRecordBytes, new RecordReader(lease.secrets, this))),
        sink(new Framer(StderrReader.MAX_LINE, stderr)),
        this::broke);
  }

  private Pump.Sink sink(Framer framer) {
    return new Pump.Sink() {
      @Override
      public void bytes(byte[] bytes, int count) throws InterruptedException {
        process.events().batch(count, () -> framer.feed(bytes, count));
      }

      @Override
      public void end() {
        framer.flush();
      }
    };
  }

  @Override
  public void record(Json record, int bytes) {
    process.handle(
        new Input.Call(
            record,
            bytes,
            out -> {
              ProtocolOut own = (ProtocolOut) out;
              if (own.turn() != null) {
                own.turn().records++;
              }
              protocol.record(record, out);
              recognised |= !own.log().gaveOnlyUnknown();
            }));
  }

  @Override
  public void lost(Protocol.Loss loss, String warning) {
    process.handle(
        new Input.Call(
            Json.of(loss.start()),
            loss.start().length(),
            out -> {
              out.warning(warning);
              if (protocol.lost(loss, out)) {
                ((ProtocolOut) out).log().doubtAnswer();
              }
            }));
  }

  @Override
  public void noise(String line, String warning) {
    process.handle(new Input.Call(Json.of(line), line.length(), out -> out.warning(warning)));
  }

  private void stderrLine(String line) {
    process.handle(
        new Input.Call(
            Json.MISSING,
            line.length(),
            out -> {
              out.emit(new Event.StderrLine(line));
              protocol.stderr(line, out);
            }));
  }

  private CompletableFuture<Json> called(String name, Json body) {
    CompletableFuture<Json> reply = new CompletableFuture<>();
    process.handle(
        new Input.Call(
            body,
            body.toString().length(),
            out -> protocol.called(name, body, reply::complete, out)));
    return reply;
  }

  /** The end of what came on stderr since the last call. */
  String stderr() {
    return stderr.takeTail();
  }

  void begin(Attempt turn, Out out) {
    turn.textsBefore = pipes.stdin().offered();
    tools.serve(turn.handle::callTool);
    out.session(sessionId);
    Optional<String> asked = turn.log.request().model();
    model = asked.equals(askedModel) ? model : "";
    askedModel = asked;
    out.model(model);
    protocol.begin(turn.log.request(), out);
  }

  void call(TurnLog log, @Nullable Attempt turn, Input.Call call) {
    try {
      log.handling(call.raw(), call.bytes());
      call.action().accept(new ProtocolOut(this, log, turn, Optional.empty()));
      if (turn != null && turn.settled == null) {
        log.caps()
            .passed()
            .ifPresent(cap -> process.handle(new Input.Abort(new Verdict.Failed(cap))));
      }
    } catch (Throwable e) {
      broke(e);
    }
  }

  private void broke(Throwable cause) {
    LOG.warn("The output of {} could not be decoded", lease.settings.engineId(), cause);
    process.handle(
        new Input.Abort(
            Verdict.failed(
                Failure.Kind.PROTOCOL, "The CLI's output could not be decoded: " + cause)));
  }

  void after(Duration delay, Consumer<Out> callback) {
    if (!stopping.isDone()) {
      Object key = new Object();
      callbacks.put(key, scheduler.after(delay, () -> callBack(key, callback)));
    }
  }

  <T> void probe(Function<Probes, T> work, BiConsumer<T, Out> callback) {
    if (stopping.isDone()) {
      return;
    }
    Object key = new Object();
    callbacks.put(key, () -> {});
    scheduler.execute(
        "probe",
        () -> {
          try {
            T result = work.apply(lease.probes(stopping).of(running));
            callBack(key, out -> callback.accept(result, out));
          } catch (Throwable e) {
            callBack(key, out -> broke(e));
          }
        });
  }

  private void callBack(Object key, Consumer<Out> callback) {
    process.call(
        out -> {
          if (callbacks.remove(key) != null) {
            callback.accept(out);
          }
        });
  }

  /** Nothing that the turn was waiting for may reach the next. */
  void endTurn() {
    callbacks.values().forEach(Scheduler.Timer::cancel);
    callbacks.clear();
    credentials.clear();
    tools.serve(null);
    shell.endTurn();
    hostCalls.close();
  }

  void stop() {
    stopping.complete(new Verdict.Cancelled());
    endTurn();
  }

  /** The verdict on a turn whose process has ended. */
  Verdict judge(Attempt turn, ExitStatus status, boolean stopped, String stderr) {
    Protocol.Exit exit = new Protocol.Exit(status, stopped, turn.records, recognised, stderr);
    Verdict[] own = {exit.withoutEvidence()};
    call(
        turn.log,
        turn,
        new Input.Call(
            Json.MISSING,
            0,
            out -> own[0] = requireNonNull(protocol.exited(exit, out), "verdict")));
    Verdict verdict = turn.verdict(own[0]);
    if (verdict instanceof Verdict.Completed && !stopped && !status.isSuccess()) {
      turn.log.warn("The turn finished, and then the CLI ended with " + status);
    }
    return verdict;
  }
}
