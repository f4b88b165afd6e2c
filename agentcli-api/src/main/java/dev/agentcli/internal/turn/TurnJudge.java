package dev.agentcli.internal.turn;

import dev.agentcli.Changes;
import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Outcome;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.answer.AnswerSchema;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.internal.event.Caps;
import dev.agentcli.internal.event.TurnLog;
import dev.agentcli.internal.io.Secrets;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a turn's result from its verdict and its log. There is a result whatever is thrown. */
final class TurnJudge {
  private static final Logger LOG = LoggerFactory.getLogger(TurnJudge.class);

  String cliVersion = "";
  String protocol = "";
  Optional<Changes> changes = Optional.empty();
  private final TurnLog log;
  private final TurnRequest request;
  private final Secrets secrets;
  private final long startedAt;

  TurnJudge(TurnLog log, Secrets secrets) {
    this.log = log;
    this.secrets = secrets;
    request = log.request();
    startedAt = request.settings().scheduler.nanoTime();
  }

  TurnResult result(Verdict verdict, ExitStatus status, Cleanup cleanup, String stderr) {
    try {
      return judged(verdict, status, cleanup, stderr);
    } catch (Throwable e) {
      LOG.warn("The result of a turn could not be made", e);
      String message = secrets.mask("The turn's result could not be made: " + e);
      TurnResult.Builder result =
          TurnResult.builder(Outcome.FAILED).failure(Failure.of(Failure.Kind.PROTOCOL, message));
      log.session().ifPresent(result::session);
      return build(result, status, cleanup, null);
    }
  }

  private TurnResult judged(Verdict given, ExitStatus status, Cleanup cleanup, String stderr) {
    Verdict verdict = given;
    String text = null;
    AnswerSchema.Answer answer = null;
    if (given instanceof Verdict.Completed completed) {
      text = secrets.mask(completed.text());
      verdict = Verdict.completed(text);
      try {
        if (log.caps().isCostUnchecked()) {
          verdict = new Verdict.Failed(Caps.NO_PRICE);
        } else if (request.answer().isPresent()) {
          answer = request.answer().get().read(text);
        }
      } catch (AnswerSchema.Invalid e) {
        verdict = Verdict.failed(Failure.Kind.INVALID_OUTPUT, String.valueOf(e.getMessage()));
      }
    }
    if (verdict instanceof Verdict.Failed failed) {
      Failure failure = failed.failure();
      verdict =
          new Verdict.Failed(
              new Failure(
                  failure.kind(),
                  secrets.mask(failure.message()),
                  failure.retryable(),
                  failure.retryAfter(),
                  stderr));
    }
    TurnResult.Builder result = log.close(verdict);
    if (text != null) {
      result.text(text);
    }
    if (answer != null) {
      result.json(answer.json());
    }
    return build(result, status, cleanup, answer == null ? null : answer.value());
  }

  private TurnResult build(
      TurnResult.Builder result, ExitStatus status, Cleanup cleanup, @Nullable Object value) {
    result
        .exitStatus(status)
        .cleanup(cleanup)
        .cliVersion(cliVersion)
        .protocol(protocol)
        .duration(elapsed());
    changes.ifPresent(result::changes);
    return request.isTyped() ? result.build(value) : result.build();
  }

  Duration elapsed() {
    return Duration.ofNanos(request.settings().scheduler.nanoTime() - startedAt);
  }
}
