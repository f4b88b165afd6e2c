package dev.agentcli.engines.claude;

import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.ProviderErrors;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** Classifies Claude Code's failures, from structured fields before any wording. */
final class ClaudeFailures {
  /** The values of the fields that name a cause. */
  private static final Map<String, Kind> CAUSES =
      Map.ofEntries(
          Map.entry("resume_target_not_found", Kind.SESSION_NOT_FOUND),
          Map.entry("error_max_turns", Kind.LIMIT_REACHED),
          Map.entry("error_max_budget_usd", Kind.LIMIT_REACHED),
          Map.entry("error_max_structured_output_retries", Kind.INVALID_OUTPUT),
          Map.entry("prompt_too_long", Kind.CONTEXT_OVERFLOW),
          Map.entry("blocking_limit", Kind.CONTEXT_OVERFLOW),
          Map.entry("rapid_refill_breaker", Kind.CONTEXT_OVERFLOW),
          Map.entry("image_error", Kind.INVALID_REQUEST),
          Map.entry("aborted_streaming", Kind.INCOMPLETE),
          Map.entry("aborted_tools", Kind.INCOMPLETE),
          Map.entry("refusal", Kind.REFUSED),
          Map.entry("usage_limit_reached", Kind.QUOTA_EXHAUSTED),
          Map.entry("billing_error", Kind.QUOTA_EXHAUSTED),
          Map.entry("max_output_tokens", Kind.OUTPUT_LIMIT),
          Map.entry("no_credential", Kind.AUTHENTICATION),
          Map.entry("authentication_failed", Kind.AUTHENTICATION),
          Map.entry("cloud_credential_error", Kind.AUTHENTICATION),
          Map.entry("oauth_org_not_allowed", Kind.AUTHENTICATION),
          Map.entry("account_on_hold", Kind.AUTHENTICATION),
          Map.entry("verification_required", Kind.AUTHENTICATION),
          Map.entry("model_not_found", Kind.MODEL_UNAVAILABLE),
          Map.entry("rate_limit", Kind.RATE_LIMITED),
          Map.entry("connection_failed", Kind.PROVIDER_ERROR),
          Map.entry("overloaded", Kind.PROVIDER_ERROR),
          Map.entry("server_error", Kind.PROVIDER_ERROR));

  private ClaudeFailures() {}

  /** From the result and the synthetic assistant record before it. Either may be missing. */
  static Failure of(Json result, Json error) {
    String message = message(result, error);
    Optional<Kind> named =
        Stream.of(
                result.string("startup_failure_reason"),
                result.string("subtype"),
                result.string("terminal_reason"),
                result.string("stop_reason"),
                result.string("api_error"),
                error.string("api_error"),
                error.string("error"))
            .filter(CAUSES::containsKey)
            .map(CAUSES::get)
            .findFirst();
    if (named.isEmpty()) {
      long status =
          result.integer("api_error_status").orElse(error.integer("api_error_status").orElse(0));
      return ProviderErrors.classify(status, message, "", byWording(message, error));
    }
    Failure failure =
        Failure.of(
            named.get(), named.get() == Kind.INCOMPLETE ? "Claude Code was interrupted" : message);
    OptionalLong resetsAt =
        error.get("api_error_params").get("rate_limit_info").integer("resetsAt");
    return resetsAt.isEmpty()
        ? failure
        : failure.retryingAfter(
            Duration.ofSeconds(Math.max(0, resetsAt.getAsLong() - Instant.now().getEpochSecond())));
  }

  /**
   * What a result that claims success says against itself.
   *
   * @param answered whether the model said anything in the turn
   */
  static Optional<Failure> ofSuccess(Json result, boolean answered) {
    String reason = result.string("terminal_reason");
    if (!answered && result.integer("num_turns").orElse(1) == 0) {
      return Optional.of(
          Failure.of(
              Kind.PERMISSION_DENIED,
              "The prompt was stopped before the model saw it: "
                  + withoutPrompt(result.string("result"))));
    }
    return switch (reason) {
      // A hook at the end comes after the answer.
      case "", "completed", "stop_hook_prevented" -> Optional.empty();
      case "hook_stopped", "tool_deferred" ->
          Optional.of(
              Failure.of(
                  Kind.PERMISSION_DENIED, "A hook stopped the agent before it had answered"));
      default ->
          Optional.of(
              Failure.of(
                  CAUSES.getOrDefault(reason, Kind.INCOMPLETE),
                  "Claude Code ended the turn early, as '" + reason + "'"));
    };
  }

  /** A hook's refusal quotes the prompt at its end. */
  static String withoutPrompt(String notice) {
    return notice.split("Original prompt:", 2)[0].strip();
  }

  private static String message(Json result, Json error) {
    return Stream.of(
            error.get("api_error_params").string("server_message"),
            String.join("; ", Records.strings(result.list("errors"))),
            result.string("result"),
            Records.text(error.get("message").get("content")))
        .filter(text -> !text.isBlank())
        .findFirst()
        .orElse("Claude Code reported an error and gave no message");
  }

  /** For the failures that have no field, which in older versions are more. */
  private static Kind byWording(String message, Json error) {
    if (message.contains("No conversation found")
        || message.contains("does not match any session")) {
      return Kind.SESSION_NOT_FOUND;
    } else if (message.contains("[auto_mode_unchecked]")) {
      return Kind.PERMISSION_DENIED;
    } else if (message.contains("/login")) {
      return Kind.AUTHENTICATION;
    }
    return error.string("error").equals("invalid_request") ? Kind.INVALID_REQUEST : Kind.CLI_ERROR;
  }

  /** The failure that an {@code api_retry} record is recovering from. */
  static Failure ofRetry(Json retry) {
    OptionalLong status = retry.integer("error_status");
    String cause = retry.string("error");
    String message =
        status.isEmpty()
            ? "The request failed (" + cause + ")"
            : "The provider answered HTTP " + status.getAsLong() + " (" + cause + ")";
    return Failure.of(
        status.orElse(0) == 401
            ? Kind.AUTHENTICATION
            : CAUSES.getOrDefault(cause, Kind.PROVIDER_ERROR),
        message);
  }
}
