package dev.agentcli.testkit.internal.cli;

import static dev.agentcli.testkit.internal.cli.Wire.json;
import static dev.agentcli.testkit.internal.cli.Wire.seconds;

import dev.agentcli.Failure;
import java.time.Duration;
import java.util.Optional;

/** The HTTP error of a model provider that stands for a kind of failure. */
public record ProviderError(int status, String code, String message) {
  public static ProviderError of(Failure.Kind kind) {
    return switch (kind) {
      case AUTHENTICATION -> new ProviderError(401, "invalid_api_key", "Incorrect API key");
      case RATE_LIMITED -> new ProviderError(429, "rate_limit_exceeded", "Rate limit reached");
      case QUOTA_EXHAUSTED -> new ProviderError(429, "insufficient_quota", "Quota exceeded");
      case MODEL_UNAVAILABLE ->
          new ProviderError(404, "model_not_found", "The model does not exist");
      case PROVIDER_ERROR -> new ProviderError(500, "server_error", "Internal server error");
      case CONTEXT_OVERFLOW ->
          new ProviderError(400, "context_length_exceeded", "Over the maximum context length");
      default -> new ProviderError(400, "invalid_request_error", "Bad request");
    };
  }

  /** With the delay in its message, where some providers give it. */
  public ProviderError retrying(Optional<Duration> delay) {
    return delay
        .map(time -> new ProviderError(status, code, message + ". Retry in " + seconds(time) + "s"))
        .orElse(this);
  }

  public String body() {
    return json("{'error':{'message':$,'type':$,'code':$}}", message, code, code).toString();
  }
}
