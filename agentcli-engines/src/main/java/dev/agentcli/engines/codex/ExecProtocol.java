package dev.agentcli.engines.codex;

import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Codex's {@code exec --json}: the prompt in, and items until the turn completes or fails. */
final class ExecProtocol implements Protocol {
  private static final Pattern RETRY =
      Pattern.compile("Reconnecting\\.\\.\\. [^(]*\\((.*)\\)", Pattern.DOTALL);
  private static final Pattern HARMLESS_LOSS =
      Pattern.compile(
          "\\{\"type\":\"item\\.\\w+\",\"item\":\\{\"id\":\"[^\"]*\",\"type\":\"(?!agent_message\")\\w+\"");

  private final String input;
  private final Usage before;
  private final CodexAnswer answer;

  private boolean reachedModel;
  private boolean completed;
  private @Nullable Failure failure;

  /** An error is provisional: it is the verdict only if nothing follows it. */
  private @Nullable Failure lastError;

  ExecProtocol(Request request, String input, Usage before) {
    answer = new CodexAnswer(request);
    this.input = input;
    this.before = before;
  }

  @Override
  public void begin(Request request, Out out) {
    out.send(input);
    out.closeStdin();
  }

  @Override
  public void record(Json record, Out out) {
    switch (record.string("type")) {
      case "thread.started" -> out.session(record.string("thread_id"));
      case "turn.started" -> {}
      case "item.started", "item.updated" -> item(record.get("item"), false, out);
      case "item.completed" -> item(record.get("item"), true, out);
      case "error" -> error(record.string("message"), out);
      case "turn.completed" -> {
        completed = true;
        failure = null;
        Usage totals = CodexUsage.of(record.get("usage"));
        Usage used = totals.minus(before);
        reachedModel |= used.totalTokens().orElse(1) > 0;
        out.usage(used);
        out.sessionUsage(totals);
        out.expectExit(true);
      }
      case "turn.failed" -> {
        failure = CodexFailures.of(record.get("error").string("message"));
        out.expectExit(true);
      }
      default -> out.unknown();
    }
  }

  private void item(Json item, boolean done, Out out) {
    String type = item.string("type");
    if (type.equals("error")) {
      out.warning(item.string("message"));
      return;
    }
    reachedModel = true;
    lastError = null;
    if (type.equals("agent_message") && done) {
      out.message(item.string("text"));
      answer.add(item);
    } else if (type.equals("reasoning") && done) {
      out.reasoning(item.string("text"));
    } else if (type.equals("todo_list")) {
      out.plan(
          item.list("items").stream()
              .map(step -> new Event.Plan.Step(step.string("text"), step.isTrue("completed")))
              .toList());
    } else if (CodexTools.report(item, done, true, out)) {
      answer.setAside();
    } else {
      out.unknown();
    }
  }

  private void error(String message, Out out) {
    Matcher retry = RETRY.matcher(message);
    if (retry.matches()) {
      Failure cause = CodexFailures.of(retry.group(1));
      answer.streamBroke();
      out.retry(cause, Optional.empty());
      lastError = cause;
    } else {
      lastError = CodexFailures.of(message);
      out.warning(lastError.message());
    }
  }

  @Override
  public void stderr(String line, Out out) {
    CodexFailures.denial(line).ifPresent(out::denied);
  }

  @Override
  public boolean lost(Loss loss, Out out) {
    return !HARMLESS_LOSS.matcher(loss.start()).lookingAt();
  }

  @Override
  public boolean mayWorkInSilence() {
    return true;
  }

  @Override
  public Verdict exited(Exit exit, Out out) {
    if (failure != null) {
      return new Verdict.Failed(failure);
    } else if (completed && !reachedModel) {
      return Verdict.failed(
          Failure.Kind.INCOMPLETE, "Codex asked no model. A hook may have blocked the prompt");
    } else if (completed) {
      return answer.verdict(out);
    } else if (lastError != null) {
      return new Verdict.Failed(lastError);
    }
    return CodexFailures.atStart(exit).orElseGet(exit::withoutEvidence);
  }
}
