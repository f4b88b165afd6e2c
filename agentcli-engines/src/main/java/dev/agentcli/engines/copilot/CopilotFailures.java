package dev.agentcli.engines.copilot;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.spi.ProviderErrors;
import java.util.Optional;

/** Turns the data of Copilot's events into failures. */
final class CopilotFailures {
  private CopilotFailures() {}

  static Failure ofSession(Json error) {
    String message = error.string("message");
    Failure.Kind otherwise =
        switch (error.string("errorType")) {
          case "authentication", "authorization" -> Failure.Kind.AUTHENTICATION;
          case "rate_limit" -> Failure.Kind.RATE_LIMITED;
          case "context_limit" -> Failure.Kind.CONTEXT_OVERFLOW;
          case "query" -> Failure.Kind.PROVIDER_ERROR;
          default -> Failure.Kind.CLI_ERROR;
        };
    return error.string("errorType").equals("quota")
        ? Failure.of(Failure.Kind.QUOTA_EXHAUSTED, message)
        : ProviderErrors.classify(error.integer("statusCode").orElse(0), message, "", otherwise);
  }

  static Failure ofModelCall(Json call) {
    return ProviderErrors.classify(
        call.integer("statusCode").orElse(0),
        call.string("errorMessage"),
        "",
        Failure.Kind.PROVIDER_ERROR);
  }

  /** For a response that did not come to its end. */
  static Optional<Failure> ofFinishReason(String reason) {
    return switch (reason) {
      case "content_filter" ->
          Optional.of(Failure.of(Failure.Kind.REFUSED, "A content filter stopped the answer"));
      case "length" ->
          Optional.of(
              Failure.of(Failure.Kind.OUTPUT_LIMIT, "The answer reached the model's output limit"));
      default -> Optional.empty();
    };
  }

  static Optional<Failure> ofWarning(String message) {
    return Optional.of(Failure.of(Failure.Kind.CONTEXT_OVERFLOW, message))
        .filter(failure -> message.matches("(?s).*exceeds? the model's .*budget.*"));
  }

  static Failure ofSubstitution(String wanted, Json change) {
    return Failure.of(
        Failure.Kind.MODEL_UNAVAILABLE,
        "Copilot would answer with '%s' in place of '%s' (%s). Choose a model that the account can use"
            .formatted(change.string("newModel"), wanted, change.string("cause")));
  }
}
