package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.ProviderErrors;
import dev.agentcli.spi.Verdict;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Classifies the errors of both OpenCodes. */
final class OpenCodeFailures {
  /** By version 1's error name or version 2's error type. */
  private static final Map<String, Kind> KINDS =
      Map.ofEntries(
          Map.entry("ProviderAuthError", Kind.AUTHENTICATION),
          Map.entry("ContextOverflowError", Kind.CONTEXT_OVERFLOW),
          Map.entry("ContentFilterError", Kind.REFUSED),
          Map.entry("MessageOutputLengthError", Kind.OUTPUT_LIMIT),
          Map.entry("MessageAbortedError", Kind.INCOMPLETE),
          Map.entry("provider.auth", Kind.AUTHENTICATION),
          Map.entry("provider.rate-limit", Kind.RATE_LIMITED),
          Map.entry("provider.quota", Kind.QUOTA_EXHAUSTED),
          Map.entry("provider.content-filter", Kind.REFUSED),
          Map.entry("provider.no-route", Kind.MODEL_UNAVAILABLE),
          Map.entry("output-limit", Kind.OUTPUT_LIMIT),
          Map.entry("provider.output-limit", Kind.OUTPUT_LIMIT));

  /** Processes that set up one database at the same time fail like this. */
  private static final Pattern FALSE_START =
      Pattern.compile(
          "database is locked|SQLITE_BUSY|Failed query:\\s+(?i:CREATE|ALTER|PRAGMA|INSERT INTO \\W?migration)|exited before reporting readiness|did not finish activating");

  private static final Pattern LOGGED =
      Pattern.compile("level=ERROR .*? ref=err_\\w+ error=(\"(?:[^\"\\\\]++|\\\\.)*+\")");
  private static final Pattern NO_MODEL =
      Pattern.compile(
          "^(?i:Model (unavailable|not found): |No (model is available|providers|models))");
  private static final String UNEXPLAINED = "Unexpected server error";

  private OpenCodeFailures() {}

  static Failure of(Json error) {
    String name = Records.firstString(error, "name", "type");
    Json data = error.get("data").isObject() ? error.get("data") : error;
    String message = data.string("message").isEmpty() ? name : data.string("message");
    String body = data.string("responseBody") + data.get("response").string("body");
    long status = data.integer("statusCode").orElse(data.integer("status").orElse(0));
    Failure failure = ProviderErrors.classify(status, message, body, byWording(name, message));
    if (NO_MODEL.matcher(message).find()) {
      return noModel(message);
    }
    Kind named = KINDS.getOrDefault(name, failure.kind());
    if (named != failure.kind()) {
      failure = Failure.of(named, failure.message());
    }
    String retryAfter = data.get("responseHeaders").string("retry-after");
    return retryAfter.matches("\\d{1,9}")
        ? failure.retryingAfter(Duration.ofSeconds(Long.parseLong(retryAfter)))
        : failure;
  }

  static Failure noModel(String cause) {
    return Failure.of(
        Kind.MODEL_UNAVAILABLE,
        cause
            + ". Sign in with 'opencode auth login', or set a model that OpenCode has. Its free hosted models answer only if you name one");
  }

  static Verdict cut() {
    return Verdict.failed(Kind.OUTPUT_LIMIT, "The answer was cut at the model's output limit");
  }

  private static Kind byWording(String name, String message) {
    if (name.equals("provider.invalid-request") || message.startsWith("Agent not found")) {
      return Kind.INVALID_REQUEST;
    } else if (name.equals("APIError") || name.startsWith("provider.")) {
      return Kind.PROVIDER_ERROR;
    } else if (message.contains("Session not found") || message.contains("sessionID")) {
      return Kind.SESSION_NOT_FOUND;
    } else if (message.startsWith("Transport:")) {
      // Version 2 lost its own server, as it does when it is signalled.
      return Kind.INCOMPLETE;
    }
    return Kind.CLI_ERROR;
  }

  /** The cause in a line of version 1's log. */
  static Optional<String> loggedCause(String line) {
    Matcher logged = LOGGED.matcher(line);
    return logged.find() ? Optional.of(Json.parse(logged.group(1)).string()) : Optional.empty();
  }

  /** Version 1 says the same of every error before the first step, and logs the cause. */
  static Failure explained(Failure failure, String loggedCause) {
    if (!failure.message().startsWith(UNEXPLAINED)) {
      return failure;
    } else if (loggedCause.isEmpty()) {
      return Failure.of(
          Kind.MODEL_UNAVAILABLE,
          "OpenCode named no cause, as it does when the model is unknown or its provider is not set up: "
              + failure.message());
    }
    boolean noProvider =
        loggedCause.toLowerCase(Locale.ROOT).matches("(?s).*no ?(providers|models).*");
    return noProvider
        ? noModel(loggedCause)
        : ProviderErrors.classify(0, loggedCause, "", Kind.CLI_ERROR);
  }

  static boolean isFalseStart(String message) {
    return FALSE_START.matcher(message).find();
  }

  /** The verdict on a process that printed no record of its own. */
  static Verdict atStart(Protocol.Exit exit) {
    if (exit.stderr().contains("Session not found")) {
      return Verdict.failed(Kind.SESSION_NOT_FOUND, "OpenCode has no such session");
    } else if (exit.records() == 0 && !exit.stopped() && isFalseStart(exit.stderr())) {
      return new Verdict.FalseStart(
          Failure.of(
              Kind.CLI_ERROR,
              "OpenCode could not open its database, which another process was setting up"));
    }
    return exit.withoutEvidence();
  }
}
