package dev.agentcli.engines.antigravity;

import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.Json;
import dev.agentcli.TurnResult;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.ProviderErrors;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Judges a turn. Antigravity says SUCCESS and exits 0 after a denial and after its own timeout. */
final class AntigravityVerdict {
  private static final String ERROR_LINE = "AGY_ERROR: ";
  private static final Pattern STATUS = Pattern.compile("(?:Error |code )([45]\\d\\d)\\b");
  private static final Set<Kind> DECISIVE =
      Set.of(Kind.AUTHENTICATION, Kind.QUOTA_EXHAUSTED, Kind.MODEL_UNAVAILABLE);

  private final boolean typed;
  private Json reported = Json.MISSING;
  private boolean timedOut;
  private boolean denied;

  AntigravityVerdict(boolean typed) {
    this.typed = typed;
  }

  void stderr(String line) {
    if (line.startsWith(ERROR_LINE)) {
      reported = Json.parse(line.substring(ERROR_LINE.length()));
    }
    timedOut |= line.startsWith("[agy] print timeout");
    denied |= line.startsWith("jetski: no output produced");
  }

  /** The verdict, or empty if neither a result nor stderr gives one. */
  Optional<Verdict> of(
      Json result, Pieces answer, boolean ranCommand, Protocol.Exit exit, Out out) {
    String error = result.string("error");
    String reason = result.string("finished_reason");
    String status = result.string("status");
    boolean success = status.equals("SUCCESS") && reason.isEmpty();
    Failure failure = failure(result);
    if (!success && DECISIVE.contains(failure.kind())) {
      return Optional.of(new Verdict.Failed(failure));
    } else if (timedOut
        || reason.equals("print_timeout")
        || (!success && error.contains("timeout waiting for response"))) {
      return Optional.of(new Verdict.TimedOut(TurnResult.Deadline.ENGINE));
    } else if (!result.exists()) {
      return reported.exists() ? Optional.of(new Verdict.Failed(failure)) : Optional.empty();
    } else if (reason.equals("interrupted")
        || status.matches("CANCELED|INTERRUPTED")
        || (!success && error.matches("interrupted|context canceled"))) {
      return Optional.of(new Verdict.Cancelled());
    } else if (denied
        || !result.list("denied_actions").isEmpty()
        || (!success && error.contains("permission check failed"))) {
      String what =
          result.list("denied_actions").stream()
              .map(action -> Records.firstString(action, "display_name", "action"))
              .collect(Collectors.joining(", "));
      return Optional.of(
          Verdict.failed(
              Kind.PERMISSION_DENIED,
              error.isEmpty()
                  ? "Antigravity stopped at an action that needs approval. " + what
                  : error));
    } else if (!success || (reported.exists() && !exit.status().isSuccess() && !exit.stopped())) {
      return Optional.of(new Verdict.Failed(failure));
    } else if (typed) {
      // The response mixes prose with JSON, and the field is left out if the answer did not
      // conform.
      return Optional.of(
          result.get("structured_output").exists()
              ? Verdict.completed(result.get("structured_output").toString())
              : Verdict.failed(
                  Kind.INVALID_OUTPUT,
                  "Antigravity reported success and gave no answer of the requested form"));
    } else if (answer.isWhole() && answer.text().isBlank() && !ranCommand) {
      return Optional.of(
          Verdict.failed(Kind.INCOMPLETE, "Antigravity reported success and gave no answer"));
    }
    return Optional.of(answer.asAnswer(out));
  }

  private Failure failure(Json result) {
    String message =
        result.string("error").isEmpty() ? reported.string("short_error") : result.string("error");
    if (message.isEmpty()) {
      return Failure.of(
          Kind.INCOMPLETE,
          "Antigravity ended the turn as '"
              + Records.firstString(result, "finished_reason", "status")
              + "' and gave no cause");
    } else if (message.startsWith("invalid model selection")) {
      return Failure.of(Kind.MODEL_UNAVAILABLE, message);
    }
    Matcher code = STATUS.matcher(message);
    long status =
        reported.integer("error_code").orElse(code.find() ? Long.parseLong(code.group(1)) : 0);
    // Its "retryable" is left alone: it is true for a quota that resets in days.
    Json body = Json.object("code", reported.string("status"), "message", message);
    return ProviderErrors.classify(
        status, message, body.toString(), reported.exists() ? Kind.PROVIDER_ERROR : Kind.CLI_ERROR);
  }
}
