package dev.agentcli.internal.turn;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.internal.event.TextLog;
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

/** A protocol's view of its turn's log and of its process. */
record ProtocolOut(Attempt turn, CliProcess dialogue, Optional<String> parent) implements Out {
  @Override
  public void session(String id) {
    if (id.isEmpty()) {
      return;
    }
    try {
      if (turn.log.session(id)) {
        dialogue.named(id);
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
      turn.log.model(id);
      dialogue.answersWith(id);
    }
  }

  @Override
  public void message(String text) {
    turn.log.text().whole(new TextLog.Source(false, parent), text);
  }

  @Override
  public void reasoning(String text) {
    turn.log.text().whole(new TextLog.Source(true, parent), text);
  }

  @Override
  public void textDelta(String text) {
    turn.log.text().delta(new TextLog.Source(false, parent), text);
  }

  @Override
  public void reasoningDelta(String text) {
    turn.log.text().delta(new TextLog.Source(true, parent), text);
  }

  @Override
  public void discardDeltas() {
    turn.log.text().discard();
  }

  @Override
  public void ask(String id, ToolCall call, String diff, String reason) {
    turn.approvals.ask(id, call, diff, reason);
  }

  @Override
  public void withdraw(String id) {
    turn.approvals.withdraw(id);
  }

  @Override
  public void toolStarted(ToolCall call) {
    emit(new Event.ToolStarted(call, parent, turn.log.raw()));
  }

  @Override
  public void toolFinished(
      String id, Event.ToolFinished.Status status, String output, OptionalInt exitCode) {
    turn.log.finishTool(id, status, output, exitCode, parent);
  }

  @Override
  public void fileChanged(String path, Event.FileChanged.Change change) {
    emit(new Event.FileChanged(path, change, parent, turn.log.raw()));
  }

  @Override
  public void plan(List<Event.Plan.Step> steps) {
    emit(new Event.Plan(steps, parent, turn.log.raw()));
  }

  @Override
  public void usage(Usage usage) {
    if (usage.hasFigures()) {
      emit(new Event.UsageUpdated(usage, turn.log.raw()));
    }
  }

  @Override
  public void sessionUsage(Usage totals) {
    turn.log.sessionUsage(totals);
  }

  @Override
  public void denied(Denial denial) {
    turn.log.denied(denial);
  }

  @Override
  public void retry(String reason, Optional<Duration> delay) {
    discardDeltas();
    emit(new Event.Retry(dialogue.redact(reason), delay, turn.log.raw()));
  }

  @Override
  public void warning(String message) {
    turn.log.warn(dialogue.redact(message));
  }

  @Override
  public void unknown() {
    dialogue.unknown = true;
    emit(new Event.Unknown(turn.log.raw()));
  }

  @Override
  public void emit(Event event) {
    turn.log.emit(event);
  }

  @Override
  public Out within(String toolCallId) {
    return toolCallId.isEmpty() ? this : new ProtocolOut(turn, dialogue, Optional.of(toolCallId));
  }

  @Override
  public void send(String text) {
    dialogue.stdin().send(text);
  }

  @Override
  public void closeStdin() {
    dialogue.stdin().close();
  }

  @Override
  public void retry(Failure cause, Optional<Duration> delay) {
    retry(cause.message(), delay);
    dialogue.retrying(turn, cause);
  }

  @Override
  public void after(Duration delay, Consumer<Out> callback) {
    dialogue.after(delay, callback);
  }

  @Override
  public <T> void probe(Function<Probes, T> work, BiConsumer<T, Out> callback) {
    dialogue.probe(work, callback);
  }

  @Override
  public void wakeAfter(Duration delay) {
    dialogue.wakeAfter(delay);
  }

  @Override
  public void expectExit(boolean expected) {
    dialogue.expectExit(turn, expected);
  }

  @Override
  public void finish(Verdict verdict) {
    dialogue.finish(turn, verdict);
  }

  @Override
  public void completed() {
    finish(Verdict.completed(turn.log.text().lastMessage()));
  }

  @Override
  public void abort(Failure failure) {
    dialogue.abort(turn, new Verdict.Failed(failure));
  }
}
