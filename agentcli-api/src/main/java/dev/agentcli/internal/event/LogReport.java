package dev.agentcli.internal.event;

import dev.agentcli.ContextUse;
import dev.agentcli.Denial;
import dev.agentcli.Event;
import dev.agentcli.Quota;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.spi.Report;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** Takes what an engine reports to a turn's log. */
public class LogReport implements Report {
  protected final TurnLog log;
  protected final Optional<String> parent;

  public LogReport(TurnLog log, Optional<String> parent) {
    this.log = log;
    this.parent = parent;
  }

  @Override
  public void model(String id) {
    if (!id.isEmpty()) {
      log.model(id);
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
  public void message(String text) {
    log.text().whole(new TextLog.Source(false, parent), text);
  }

  @Override
  public void reasoning(String text) {
    log.text().whole(new TextLog.Source(true, parent), text);
  }

  @Override
  public void textDelta(String text) {
    log.text().delta(new TextLog.Source(false, parent), text);
  }

  @Override
  public void reasoningDelta(String text) {
    log.text().delta(new TextLog.Source(true, parent), text);
  }

  @Override
  public void discardDeltas() {
    log.text().discard();
  }

  @Override
  public void toolOutput(String id, String text) {
    log.toolOutput(id, text);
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
  public void usage(Usage usage) {
    if (usage.hasFigures()) {
      emit(new Event.UsageUpdated(usage, log.raw()));
    }
  }

  @Override
  public void unpriced() {
    log.caps().unpriced();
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
  public void warning(String message) {
    log.warn(message);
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
  public void userMessage(String id, String text) {
    emit(new Event.UserMessage(id, log.request().asTyped(text), log.raw()));
  }

  @Override
  public void compacted() {
    emit(new Event.Compacted(parent, log.raw()));
  }

  @Override
  public void context(ContextUse use) {
    // After a failed request some CLIs report zero, which no context is.
    if (parent.isEmpty() && use.tokens() > 0) {
      log.gauges().context(use).ifPresent(now -> emit(new Event.ContextUpdated(now, log.raw())));
    }
  }

  @Override
  public void quota(List<Quota> windows) {
    log.gauges().quota(windows).ifPresent(now -> emit(new Event.QuotaUpdated(now, log.raw())));
  }

  @Override
  public void listSession(String id, String title, Instant updated) {
    log.listings().addSession(id, title, updated);
  }

  @Override
  public void listCommand(SlashCommand command) {
    log.listings().commands().add(command);
  }

  @Override
  public Report within(String toolCallId) {
    return toolCallId.isEmpty() ? this : new LogReport(log, Optional.of(toolCallId));
  }
}
