package dev.agentcli.engines.codex;

import dev.agentcli.Denial;
import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.ProviderErrors;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Classifies Codex's failures. {@code exec} gives only its own wording, {@code app-server} a code
 * too.
 */
final class CodexFailures {
  private static final Pattern STATUS =
      Pattern.compile("(?:unexpected status|last status:) (\\d{3})");
  private static final Pattern DETAIL =
      Pattern.compile("unexpected status \\d{3}[^:]*: (.+?)(?:, url: .*)?", Pattern.DOTALL);

  private static final Pattern DENIAL =
      Pattern.compile(
          "tools::router: error=(?:(patch) rejected: |approval policy is (?:Never|Granular.*?); reject (command))(.*)");
  private static final Pattern FORBIDDEN =
      Pattern.compile(
          "tools::router: error=exec_command failed.*?Rejected\\(.*?`(.*?)` rejected: ");

  /** A proxy that does not pass WebSockets answers so, and Codex then falls back to HTTPS. */
  private static final Pattern BLOCKED_UPGRADE =
      Pattern.compile("unexpected status 403.*url: wss?://", Pattern.DOTALL);

  private static final Pattern HARMLESS_HOOK =
      Pattern.compile("(pre|post)ToolUse|permissionRequest|stop|subagent\\w+");

  private CodexFailures() {}

  /** From a turn's error over {@code app-server}. A retry has its cause in the details. */
  static Failure of(Json error) {
    String message = error.string("message");
    Failure worded =
        of(
            message.startsWith("Reconnecting")
                ? Records.firstString(error, "additionalDetails", "message")
                : message);
    Kind coded = byCode(error.string("codexErrorInfo"));
    return coded == null || coded == worded.kind() ? worded : Failure.of(coded, worded.message());
  }

  /** The other codes, and those that hold an HTTP status, say less than their messages. */
  private static @Nullable Kind byCode(String code) {
    return switch (code) {
      case "contextWindowExceeded" -> Kind.CONTEXT_OVERFLOW;
      case "sessionBudgetExceeded" -> Kind.LIMIT_REACHED;
      case "usageLimitExceeded",
          "apiKeySpendLimitExceeded",
          "projectSpendLimitExceeded",
          "organizationSpendLimitExceeded" ->
          Kind.QUOTA_EXHAUSTED;
      case "rateLimitExceeded" -> Kind.RATE_LIMITED;
      case "serverOverloaded", "internalServerError", "flexUnavailable" -> Kind.PROVIDER_ERROR;
      case "modelNotFound" -> Kind.MODEL_UNAVAILABLE;
      case "cyberPolicy", "bioPolicy", "misalignmentPolicyViolation" -> Kind.REFUSED;
      case "tooManyDenials" -> Kind.PERMISSION_DENIED;
      case "unauthorized" -> Kind.AUTHENTICATION;
      case "badRequest" -> Kind.INVALID_REQUEST;
      case "sandboxError" -> Kind.CLI_ERROR;
      default -> null;
    };
  }

  /** From a hook's run, if it kept the prompt from the model or halted the agent. */
  static Optional<Failure> ofHook(Json run) {
    String event = run.string("eventName");
    // A hook on a tool call or on the agent's stop lets the model go on, or leaves its answer.
    if (!run.string("status").matches("blocked|stopped")
        || HARMLESS_HOOK.matcher(event).matches()) {
      return Optional.empty();
    }
    String said =
        run.list("entries").stream()
            .map(entry -> entry.string("text"))
            .collect(Collectors.joining(" "));
    return Optional.of(
        Failure.of(Kind.PERMISSION_DENIED, "Codex's " + event + " hook stopped the turn: " + said));
  }

  /** From the error with which {@code app-server} answered a request. */
  static Failure ofRejected(String method, Json error) {
    Kind otherwise = method.startsWith("account/") ? Kind.AUTHENTICATION : Kind.CLI_ERROR;
    return Failure.of(
        beforeTurn(error.toString()).orElse(otherwise),
        "Codex rejected " + method + ": " + error.string("message"));
  }

  private static Optional<Kind> beforeTurn(String reason) {
    if (reason.contains("no rollout found") || reason.contains("thread not loaded")) {
      return Optional.of(Kind.SESSION_NOT_FOUND);
    } else if (reason.contains("already has an active writer")) {
      return Optional.of(Kind.SESSION_BUSY);
    }
    return Optional.of(Kind.INVALID_REQUEST)
        .filter(kind -> reason.contains("input_too_large") || reason.contains("turn not found"));
  }

  /** A refused patch, escalation or command yields no item, only this line on stderr. */
  static Optional<Denial> denial(String line) {
    Matcher denial = DENIAL.matcher(line);
    if (!denial.find()) {
      Matcher forbidden = FORBIDDEN.matcher(line);
      return forbidden.find()
          ? Optional.of(new Denial("exec_command", ShellWrapper.strip(forbidden.group(1))))
          : Optional.empty();
    }
    return Optional.of(
        denial.group(1) != null
            ? new Denial("apply_patch", denial.group(3))
            : new Denial("exec_command", "escalated permissions"));
  }

  static Failure of(String message) {
    if (message.contains("reason: max_output_tokens")) {
      return Failure.of(Kind.OUTPUT_LIMIT, message);
    } else if (message.contains("To use Codex with your ChatGPT plan")) {
      return Failure.of(Kind.QUOTA_EXHAUSTED, message);
    } else if (BLOCKED_UPGRADE.matcher(message).find()) {
      return Failure.of(Kind.PROVIDER_ERROR, message);
    } else if (message.startsWith("Missing environment variable")
        || message.contains("sign in again")) {
      return Failure.of(Kind.AUTHENTICATION, message);
    }
    Matcher status = STATUS.matcher(message);
    Matcher detail = DETAIL.matcher(message);
    // A 400 is passed on as its bare body.
    Kind otherwise = message.startsWith("{") ? Kind.INVALID_REQUEST : Kind.PROVIDER_ERROR;
    return ProviderErrors.classify(
        status.find() ? Integer.parseInt(status.group(1)) : 0,
        detail.matches() ? detail.group(1) : message,
        "",
        otherwise);
  }

  /** The failure of a process that ended before its turn, with the reason on stderr. */
  static Optional<Verdict> atStart(Protocol.Exit exit) {
    String reason =
        exit.stderr()
            .lines()
            .filter(line -> line.startsWith("Error"))
            .reduce((earlier, later) -> later)
            .orElse("");
    if (exit.stopped() || reason.isEmpty()) {
      return Optional.empty();
    } else if (exit.records() == 0 && exit.stderr().contains("database is locked")) {
      return Optional.of(new Verdict.FalseStart(Failure.of(Kind.CLI_ERROR, reason)));
    }
    return beforeTurn(reason).map(kind -> Verdict.failed(kind, reason));
  }
}
