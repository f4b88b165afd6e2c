package dev.agentcli.engines.codex;

import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.engines.common.ProviderErrors;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Verdict;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Classifies Codex's failures. {@code exec} gives no code, only its own wording. */
final class CodexFailures {
  private static final Pattern STATUS =
      Pattern.compile("(?:unexpected status|last status:) (\\d{3})");
  private static final Pattern DETAIL =
      Pattern.compile("unexpected status \\d{3}[^:]*: (.+?)(?:, url: .*)?", Pattern.DOTALL);

  private CodexFailures() {}

  static Failure of(String message) {
    if (message.contains("reason: max_output_tokens")) {
      return Failure.of(Kind.OUTPUT_LIMIT, message);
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
    } else if (reason.contains("no rollout found")) {
      return Optional.of(Verdict.failed(Kind.SESSION_NOT_FOUND, reason));
    } else if (reason.contains("already has an active writer")) {
      return Optional.of(Verdict.failed(Kind.SESSION_BUSY, reason));
    } else if (reason.contains("input_too_large")) {
      return Optional.of(Verdict.failed(Kind.INVALID_REQUEST, reason));
    } else if (exit.records() == 0 && exit.stderr().contains("database is locked")) {
      return Optional.of(new Verdict.FalseStart(Failure.of(Kind.CLI_ERROR, reason)));
    }
    return Optional.empty();
  }
}
