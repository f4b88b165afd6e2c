package dev.agentcli.engines.gemini;

import dev.agentcli.Failure;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Gemini CLI's ways to fail. */
final class GeminiFailures {
  static final Failure NO_SESSION =
      Failure.of(
          Failure.Kind.SESSION_NOT_FOUND, "Gemini CLI has no such session in this directory");

  /** Gemini CLI passes a 404 on as a 500, so only the message tells. */
  private static final Pattern NO_MODEL =
      Pattern.compile("(?i)\\b(model|requested entity).{0,80}\\b(not found|does not exist)");

  private GeminiFailures() {}

  static Failure ofError(String method, Failure standard) {
    if (standard.kind() == Failure.Kind.PROVIDER_ERROR
        && NO_MODEL.matcher(standard.message()).find()) {
      return Failure.of(Failure.Kind.MODEL_UNAVAILABLE, standard.message());
    }
    boolean missing =
        method.equals("session/load")
            && Stream.of("Invalid session identifier", "No previous sessions")
                .anyMatch(standard.message()::startsWith);
    return missing ? NO_SESSION : standard;
  }

  /** Why the last response is no whole answer, by the API's name for it or telemetry's. */
  static Optional<Failure> ofFinish(String reason) {
    return switch (reason) {
      case "STOP", "stop", "FINISH_REASON_UNSPECIFIED" -> Optional.empty();
      case "MAX_TOKENS", "length" ->
          Optional.of(
              Failure.of(Failure.Kind.OUTPUT_LIMIT, "The answer reached the model's output limit"));
      case "SAFETY",
          "RECITATION",
          "LANGUAGE",
          "BLOCKLIST",
          "PROHIBITED_CONTENT",
          "SPII",
          "IMAGE_SAFETY",
          "content_filter" ->
          Optional.of(Failure.of(Failure.Kind.REFUSED, "A content filter stopped the answer"));
      default ->
          Optional.of(
              Failure.of(
                  Failure.Kind.PROVIDER_ERROR,
                  "The model's response ended with the reason " + reason));
    };
  }

  /**
   * When it cannot confirm its Google login, Gemini CLI takes our first line for the code of a new
   * one. It reports how that failed, and then waits for a person.
   */
  static Optional<Failure> ofStderr(String line) {
    if (!line.startsWith("Failed to authenticate with authorization code")) {
      return Optional.empty();
    }
    int reason = line.indexOf("failed, reason: ");
    return Optional.of(
        reason < 0
            ? Failure.of(
                Failure.Kind.AUTHENTICATION,
                "Gemini CLI's Google login is missing or no longer valid. Run gemini to sign in")
            : Failure.of(
                Failure.Kind.PROVIDER_ERROR,
                "Gemini CLI's check of its Google login " + line.substring(reason)));
  }
}
