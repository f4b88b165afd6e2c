package dev.agentcli.internal.turn;

import static java.util.Objects.requireNonNull;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Event.ToolDecided.Decider;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import dev.agentcli.internal.command.ShellTool;
import dev.agentcli.internal.event.LogReport;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.host.Questions;
import dev.agentcli.spi.Field;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A protocol's view of its turn's log and of its process. */
final class ProtocolOut extends LogReport implements Out {
  private final ProtocolDriver driver;
  private final @Nullable Attempt turn;

  /** The turn is null between turns. */
  ProtocolOut(ProtocolDriver driver, TurnLog log, @Nullable Attempt turn, Optional<String> parent) {
    super(log, parent);
    this.driver = driver;
    this.turn = turn;
  }

  TurnLog log() {
    return log;
  }

  @Nullable Attempt turn() {
    return turn;
  }

  @Override
  public void session(String id) {
    if (id.isEmpty()) {
      return;
    }
    try {
      if (log.session(id)) {
        driver.sessionId = id;
      } else {
        abort(
            Failure.of(
                Failure.Kind.SESSION_NOT_FOUND,
                "The CLI did not find the session, and began a new one instead"));
      }
    } catch (IllegalArgumentException e) {
      warning("Ignored the CLI's session id. " + e.getMessage());
    }
  }

  @Override
  public void model(String id) {
    if (!id.isEmpty()) {
      log.model(id);
      driver.model = id;
    }
  }

  @Override
  public void ask(String id, ToolCall call, String diff, String reason) {
    ToolCall named = driver.tools.named(call);
    driver.approvals.ask(
        log.request(),
        id,
        named,
        diff,
        reason,
        reporting(named, Decider.APPROVAL)
            .andThen(
                (decision, out) ->
                    driver.protocol.answer(id, !decision.isDenied(), decision.reason(), out)));
  }

  @Override
  public void beforeTool(String id, ToolCall call, BiConsumer<ToolDecision, Out> callback) {
    if (!log.request().hasBeforeTool()) {
      driver.process.call(out -> callback.accept(ToolDecision.proceed(), out));
      return;
    } else if (turn != null) {
      turn.hooked = true;
    }
    ToolCall named = driver.tools.named(call);
    driver.hook.ask(
        id,
        named,
        reporting(named, Decider.HOOK)
            .andThen((decision, out) -> driver.shell.decided(named, decision))
            .andThen(callback));
  }

  /** Reports a decision that is yet to come, as of the record that asks for it. */
  private BiConsumer<ToolDecision, Out> reporting(ToolCall call, Decider decider) {
    Json raw = log.raw();
    return (decision, out) -> {
      out.emit(new Event.ToolDecided(call, decider, decision, parent, raw));
      if (decision.isDenied()) {
        out.denied(new Denial(call.name(), call.command().orElse(String.join(", ", call.paths()))));
      }
    };
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // A response never fails.
  public void mcp(Json message, BiConsumer<Json, Out> callback) {
    driver
        .tools
        .mcp()
        .handle("", message)
        .thenAccept(response -> driver.process.call(out -> callback.accept(response, out)));
  }

  @Override
  public void question(
      String id, List<Field> fields, BiConsumer<Optional<List<List<String>>>, Out> callback) {
    Questions questions =
        new Questions(driver.hostCalls, log.request().settings().questions, id, fields, callback);
    driver.process.call(questions::askNext);
  }

  @Override
  public void steered(String id, boolean taken) {
    driver.steering.settle(id, taken, log);
  }

  @Override
  public void withdraw(String id) {
    driver.hostCalls.withdraw(id);
  }

  @Override
  public void toolStarted(ToolCall call) {
    ToolCall named = driver.tools.named(call);
    super.toolStarted(named);
    driver.shell.started(named, parent, this);
  }

  @Override
  public void toolFinished(
      String id, Event.ToolFinished.Status status, String output, OptionalInt exitCode) {
    ShellTool.Ending ending =
        driver.shell.finished(id).orElse(new ShellTool.Ending(status, output, exitCode));
    super.toolFinished(id, ending.status(), ending.output(), ending.exitCode());
    // The last line of defence, should an engine's own check of its hook be wrong.
    if (status == Event.ToolFinished.Status.SUCCEEDED
        && turn != null
        && !turn.hooked
        && log.request().hasBeforeTool()) {
      abort(
          Failure.of(
              Failure.Kind.PROTOCOL,
              "The CLI ran a tool without showing it to the beforeTool hook"));
    }
  }

  @Override
  public void retry(String reason, Optional<Duration> delay) {
    discardDeltas();
    emit(new Event.Retry(reason, delay, log.raw()));
  }

  @Override
  public Out within(String toolCallId) {
    return toolCallId.isEmpty()
        ? this
        : new ProtocolOut(driver, log, turn, Optional.of(toolCallId));
  }

  @Override
  public void send(String text) {
    driver.pipes.stdin().send(text);
  }

  @Override
  public void closeStdin() {
    driver.pipes.stdin().close();
  }

  @Override
  public void retry(Failure cause, Optional<Duration> delay) {
    retry(cause.message(), delay);
    driver.credentials.retrying(cause, driver.protocol, this);
  }

  @Override
  public void after(Duration delay, Consumer<Out> callback) {
    driver.after(delay, callback);
  }

  @Override
  public <T> void probe(Function<Probes, T> work, BiConsumer<T, Out> callback) {
    driver.probe(work, callback);
  }

  @Override
  public void expectExit(boolean expected) {
    driver.credentials.clear();
    driver.process.handle(new Input.ExpectExit(expected));
  }

  @Override
  public void finish(Verdict verdict) {
    // A late or repeated ending is no turn's.
    if (turn != null) {
      turn.finished = requireNonNull(verdict, "verdict");
      driver.credentials.clear();
      driver.process.handle(new Input.Finish());
    }
  }

  @Override
  public void completed() {
    log.text().endMessage();
    finish(Verdict.completed(log.text().lastMessage()));
  }

  @Override
  public void abort(Failure failure) {
    driver.process.handle(new Input.Abort(new Verdict.Failed(failure)));
  }
}
