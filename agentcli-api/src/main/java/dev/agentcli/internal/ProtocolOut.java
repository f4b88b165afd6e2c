package dev.agentcli.internal;

import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A protocol's view of its turn's log and of its process. */
record ProtocolOut(TurnLog log, Dialogue dialogue, Optional<String> parent) implements Out {
  @Override
  public void session(String id) {
    if (id.isEmpty()) {
      return;
    }
    try {
      if (!log.session(id)) {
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
    }
  }

  @Override
  public void message(String text) {
    if (!text.isEmpty()) {
      emit(new Event.Message(log.nextTextId(), text, parent, log.raw()));
    }
  }

  @Override
  public void reasoning(String text) {
    if (!text.isEmpty()) {
      emit(new Event.Reasoning(log.nextTextId(), text, parent, log.raw()));
    }
  }

  @Override
  public void toolStarted(ToolCall call) {
    emit(new Event.ToolStarted(call, parent, log.raw()));
  }

  @Override
  public void toolFinished(
      String id, Event.ToolFinished.Status status, String output, OptionalInt exitCode) {
    log.finishTool(id, status, output, exitCode, parent);
  }

  @Override
  public void fileChanged(String path, Event.FileChanged.Change change) {
    emit(new Event.FileChanged(path, change, parent, log.raw()));
  }

  @Override
  public void plan(List<Event.Plan.Step> steps) {
    emit(new Event.Plan(steps, parent, log.raw()));
  }

  @Override
  public void usage(Usage turn) {
    if (turn.isKnown()) {
      emit(new Event.UsageUpdated(turn, log.raw()));
    }
  }

  @Override
  public void sessionUsage(Usage totals) {
    log.sessionUsage(totals);
  }

  @Override
  public void denied(Denial denial) {
    log.denied(denial);
  }

  @Override
  public void retry(String reason, Optional<Duration> delay) {
    emit(new Event.Retry(dialogue.redact(reason), delay, log.raw()));
  }

  @Override
  public void warning(String message) {
    log.warn(dialogue.redact(message));
  }

  @Override
  public void unknown() {
    emit(new Event.Unknown(log.raw()));
  }

  @Override
  public void emit(Event event) {
    log.emit(event);
  }

  @Override
  public Out within(String toolCallId) {
    return toolCallId.isEmpty() ? this : new ProtocolOut(log, dialogue, Optional.of(toolCallId));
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
  public void wakeAfter(Duration delay) {
    dialogue.wakeAfter(delay);
  }

  @Override
  public void expectExit(boolean expected) {
    dialogue.expectExit(expected);
  }

  @Override
  public void finish(Verdict verdict) {
    dialogue.finish(verdict);
  }

  @Override
  public void completed() {
    finish(Verdict.completed(log.lastMessage()));
  }

  @Override
  public void abort(Failure failure) {
    dialogue.abort(new Verdict.Failed(failure));
  }
}
