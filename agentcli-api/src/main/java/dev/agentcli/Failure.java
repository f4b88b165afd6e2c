package dev.agentcli;

import java.time.Duration;
import java.util.Optional;

/**
 * Why a turn failed.
 *
 * @param message the innermost human-readable message
 * @param retryable whether running the same turn again can help
 * @param retryAfter how long to wait first, where the provider said so
 * @param stderr the end of the CLI's standard error
 */
public record Failure(
    Kind kind, String message, boolean retryable, Optional<Duration> retryAfter, String stderr) {

  /** The cause, the same on every engine. */
  public enum Kind {
    /** Not signed in, or the credentials were rejected. */
    AUTHENTICATION,
    /** Too many requests for now. */
    RATE_LIMITED,
    /** The plan's limit or the account's credit is used up. */
    QUOTA_EXHAUSTED,
    /** The model or its effort level is unknown, or not open to this account. */
    MODEL_UNAVAILABLE,
    /** The provider was overloaded, broken or unreachable. */
    PROVIDER_ERROR,
    /** The provider or the CLI rejected the request as it stands. */
    INVALID_REQUEST,
    /** The conversation no longer fits the model's context. */
    CONTEXT_OVERFLOW,
    /** The answer was cut at the model's output limit. */
    OUTPUT_LIMIT,
    /** A cap on steps or cost was reached. */
    LIMIT_REACHED,
    /** The model or a content filter refused. */
    REFUSED,
    /** A tool was denied, and that ended the turn. */
    PERMISSION_DENIED,
    /** The session to resume or fork does not exist on this machine. */
    SESSION_NOT_FOUND,
    /** Another process is using the session. */
    SESSION_BUSY,
    /** The answer does not have the requested form. */
    INVALID_OUTPUT,
    /** The CLI stopped without evidence of a finish. */
    INCOMPLETE,
    /** The CLI's output was absent, unreadable or lost where it mattered. */
    PROTOCOL,
    /** The CLI failed for a reason of its own. */
    CLI_ERROR
  }

  /** A failure that is retryable if its kind usually is. */
  public static Failure of(Kind kind, String message) {
    boolean retryable =
        kind == Kind.RATE_LIMITED || kind == Kind.PROVIDER_ERROR || kind == Kind.SESSION_BUSY;
    return new Failure(kind, message, retryable, Optional.empty(), "");
  }

  /** The same failure, retryable once the delay has passed. */
  public Failure retryingAfter(Duration delay) {
    return new Failure(kind, message, true, Optional.of(delay), stderr);
  }

  @Override
  public String toString() {
    return kind + ": " + message;
  }
}
