package dev.agentcli;

import java.time.Duration;

/** The JSON form of events and results, as docs/json.md describes it. */
final class JsonForm {
  private JsonForm() {}

  static Json of(Event event) {
    Json json = fields(event);
    return event.parent().map(parent -> json.with("parent", parent)).orElse(json);
  }

  private static Json fields(Event event) {
    if (event instanceof Event.SessionStarted e) {
      return Json.object(
          "type", "session", "sessionId", e.session().id(), "session", e.session().token());
    } else if (event instanceof Event.Message e) {
      return Json.object("type", "message", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.TextDelta e) {
      return Json.object("type", "text_delta", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.ReasoningDelta e) {
      return Json.object("type", "reasoning_delta", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.TextDiscarded e) {
      return Json.object("type", "text_discarded", "id", e.id());
    } else if (event instanceof Event.Reasoning e) {
      return Json.object("type", "reasoning", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.ToolStarted e) {
      return of("tool_started", e.call());
    } else if (event instanceof Event.ToolDecided e) {
      ToolDecision decision = e.decision();
      return of("tool_decided", e.call())
          .with("decider", e.decider())
          .with("allowed", !decision.isDenied())
          .with("reason", decision.isDenied() ? decision.reason() : null)
          .with("newInput", decision.input());
    } else if (event instanceof Event.ToolOutput e) {
      return Json.object("type", "tool_output", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.ToolFinished e) {
      return Json.object(
          "type",
          "tool_finished",
          "id",
          e.id(),
          "kind",
          e.kind(),
          "name",
          e.name(),
          "status",
          e.status(),
          "exitCode",
          e.exitCode(),
          "output",
          e.output());
    } else if (event instanceof Event.FileChanged e) {
      return Json.object("type", "file_changed", "path", e.path(), "change", e.change());
    } else if (event instanceof Event.Plan e) {
      return Json.object(
          "type",
          "plan",
          "steps",
          e.steps().stream()
              .map(step -> Json.object("text", step.text(), "done", step.done()))
              .toList());
    } else if (event instanceof Event.UsageUpdated e) {
      return Json.object("type", "usage", "usage", of(e.usage()));
    } else if (event instanceof Event.UserMessage e) {
      return Json.object("type", "user_message", "id", e.id(), "text", e.text());
    } else if (event instanceof Event.Compacted) {
      return Json.object("type", "compacted");
    } else if (event instanceof Event.ContextUpdated e) {
      return Json.object("type", "context", "context", of(e.context()));
    } else if (event instanceof Event.QuotaUpdated e) {
      return Json.object("type", "quota", "quota", e.windows().stream().map(JsonForm::of).toList());
    } else if (event instanceof Event.Retry e) {
      return Json.object(
          "type", "retry", "reason", e.reason(), "delayMillis", e.delay().map(Duration::toMillis));
    } else if (event instanceof Event.Warning e) {
      return Json.object("type", "warning", "message", e.message());
    } else if (event instanceof Event.StderrLine e) {
      return Json.object("type", "stderr", "line", e.line());
    }
    return Json.object("type", "unknown", "raw", event.raw());
  }

  private static Json of(String type, ToolCall call) {
    return Json.object(
        "type", type,
        "id", call.id(),
        "kind", call.kind(),
        "name", call.name(),
        "command", call.command(),
        "paths", call.paths(),
        "input", call.input());
  }

  static Json of(Prompt prompt) {
    return Json.object(
        "type", "prompt",
        "text", prompt.text(),
        "attachments",
            prompt.attachments().stream()
                .map(file -> Json.object("name", file.name(), "mediaType", file.mediaType()))
                .toList(),
        "sessionId", prompt.session().map(Session::id),
        "fork", prompt.isFork(),
        "forkBefore", prompt.forkBefore(),
        "command", prompt.command(),
        "planning", prompt.isPlanning());
  }

  static Json of(TurnResult result) {
    return Json.object(
        "type", "result",
        "outcome", result.outcome(),
        "text", result.isCompleted() ? result.text() : null,
        "value", result.json(),
        "failure", result.failure().map(JsonForm::of),
        "sessionId", result.session().map(Session::id),
        "session", result.session().map(Session::token),
        "usage", of(result.usage()),
        "context", result.context().map(JsonForm::of),
        "quota", result.quota().stream().map(JsonForm::of).toList(),
        "cleanup", result.cleanup().evidence(),
        "remainingPids", result.cleanup().pids(),
        "partialText", result.isCompleted() ? null : result.partialText(),
        "deadline", result.deadline(),
        "denials",
            result.denials().stream()
                .map(denial -> Json.object("tool", denial.tool(), "detail", denial.detail()))
                .toList(),
        "changedFiles", result.changedFiles(),
        "changes", result.changes().map(JsonForm::of),
        "warnings", result.warnings(),
        "durationMillis", result.duration().toMillis(),
        "model", result.model(),
        "exitCode", result.exitStatus().code(),
        "signal", result.exitStatus().signal(),
        "cliVersion", result.cliVersion().isEmpty() ? null : result.cliVersion(),
        "protocol", result.protocol().isEmpty() ? null : result.protocol());
  }

  private static Json of(ContextUse context) {
    return Json.object(
        "tokens", context.tokens(),
        "limit", context.limit(),
        "used", context.used().stream().boxed().findFirst());
  }

  private static Json of(Quota quota) {
    return Json.object(
        "name", quota.name(),
        "used", quota.used(),
        "windowMillis", quota.window().map(Duration::toMillis),
        "resetsAt", quota.resetsAt().map(String::valueOf));
  }

  private static Json of(Changes changes) {
    return Json.object(
        "files",
        changes.files().stream()
            .map(file -> Json.object("path", file.path(), "change", file.change()))
            .toList(),
        "diff",
        changes.diff());
  }

  private static Json of(Failure failure) {
    return Json.object(
        "kind",
        failure.kind(),
        "message",
        failure.message(),
        "retryable",
        failure.retryable(),
        "retryAfterMillis",
        failure.retryAfter().map(Duration::toMillis),
        "stderr",
        failure.stderr());
  }

  private static Json of(Usage usage) {
    return Json.object(
        "inputTokens", usage.inputTokens(),
        "cachedInputTokens", usage.cachedInputTokens(),
        "cacheWriteTokens", usage.cacheWriteTokens(),
        "outputTokens", usage.outputTokens(),
        "reasoningTokens", usage.reasoningTokens(),
        "costUsd", usage.costUsd(),
        "partial", usage.partial());
  }
}
