package dev.agentcli.spi;

import dev.agentcli.Failure;
import dev.agentcli.Failure.Kind;
import dev.agentcli.Json;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a model provider's error, as a CLI passes it on, into a failure. */
public final class ProviderErrors {
  private record Sign(Kind kind, Pattern pattern) {
    Sign(Kind kind, String regex) {
      this(kind, Pattern.compile(regex, Pattern.CASE_INSENSITIVE));
    }
  }

  /**
   * Causes that hide behind a general status such as 400 or 429. Codes and messages both show them.
   */
  private static final List<Sign> CAUSES =
      List.of(
          new Sign(
              Kind.CONTEXT_OVERFLOW,
              "context.?(length|window)|prompt is too long|prompt budget|model token limit|input token count.{0,40}exceeds"),
          new Sign(
              Kind.QUOTA_EXHAUSTED,
              "insufficient.quota|quota (exceeded|reached)|current quota|usage.limit|credits? balance|billing.(error|hard.limit)"),
          new Sign(
              Kind.AUTHENTICATION,
              "invalid.api.key|api key not valid|unauthenticated|authentication.(error|failed|expired)"),
          new Sign(
              Kind.MODEL_UNAVAILABLE,
              "model.?not.?found|model\\b.{0,80}\\b(does not exist|not found|unavailable|is not supported)"),
          new Sign(Kind.REFUSED, "content.(filter|policy)|usage polic"));

  /** For errors that come with no status. */
  private static final List<Sign> WORDS =
      List.of(
          new Sign(Kind.RATE_LIMITED, "rate.limit|too many requests|resource.exhausted"),
          new Sign(Kind.INVALID_REQUEST, "invalid.request|invalid.argument"),
          new Sign(
              Kind.PROVIDER_ERROR,
              "overloaded|at capacity|high demand|server.error|unavailable|stream disconnected|connection (failed|refused)|cannot connect"));

  private static final Pattern DELAY =
      Pattern.compile(
          "(?:try again|retry|resets) in (?:(\\d{1,5})h)?(?:(\\d{1,5})m(?!s))?(?:(\\d{1,7}(?:\\.\\d{1,9})?) ?(ms|s))?",
          Pattern.CASE_INSENSITIVE);

  /** As the providers' client libraries word an error, and as CLIs wrap that. */
  private static final Pattern LEADING_STATUS =
      Pattern.compile("\\[?(?:API Error: |HTTP )?([45]\\d\\d)[ :]");

  private static final int MAX_NESTING = 5;
  private static final int EXAMINED = 8192;

  private ProviderErrors() {}

  /** Classifies an error of which only the message is known. If nothing tells, it is the CLI's. */
  public static Failure classify(String message) {
    return classify(0, message, "", Kind.CLI_ERROR);
  }

  /**
   * Classifies an error. Never give it the model's text.
   *
   * @param status the HTTP status, or 0 to look for one in the body and at the message's start
   * @param body the response body, or "". It and the message may be JSON, nested in strings.
   * @param otherwise the kind if nothing tells
   */
  public static Failure classify(long status, String message, String body, Kind otherwise) {
    String innermost = message;
    StringBuilder signs = new StringBuilder();
    long code = status;
    Json layer = Json.parse(body.isEmpty() ? message : body);
    for (int depth = 0; layer.isObject() && depth < MAX_NESTING; depth++) {
      Json error = layer.get("error").isObject() ? layer.get("error") : layer;
      code = code == 0 ? layer.integer("status").orElse(0) : code;
      signs.append(error.string("code")).append(' ').append(error.string("type")).append(' ');
      String text =
          error.string("message").isEmpty() ? error.string("detail") : error.string("message");
      innermost = text.isEmpty() ? innermost : text;
      String raw = error.get("metadata").string("raw");
      layer = Json.parse(raw.isEmpty() ? text : raw);
    }
    Matcher leading = LEADING_STATUS.matcher(innermost);
    code = code == 0 && leading.lookingAt() ? Long.parseLong(leading.group(1)) : code;
    String examined = signs.append(innermost).substring(0, Math.min(signs.length(), EXAMINED));
    Optional<Kind> byStatus = byStatus(code);
    // A 401 or a 5xx says enough by itself, whatever its message mentions.
    Kind kind =
        (code == 401 || code >= 500 ? byStatus : match(CAUSES, examined))
            .or(() -> byStatus)
            .or(() -> match(WORDS, examined))
            .orElse(otherwise);
    Failure failure =
        Failure.of(
            kind,
            innermost.isBlank() ? "The CLI reported an error and gave no message" : innermost);
    boolean passes = kind == Kind.RATE_LIMITED || kind == Kind.QUOTA_EXHAUSTED;
    return delay(examined).filter(delay -> passes).map(failure::retryingAfter).orElse(failure);
  }

  private static Optional<Kind> byStatus(long status) {
    if (status < 400 || status > 599) {
      return Optional.empty();
    }
    return Optional.of(
        switch ((int) status) {
          case 401, 403 -> Kind.AUTHENTICATION;
          case 402 -> Kind.QUOTA_EXHAUSTED;
          case 404 -> Kind.MODEL_UNAVAILABLE;
          case 408 -> Kind.PROVIDER_ERROR;
          case 429 -> Kind.RATE_LIMITED;
          default -> status >= 500 ? Kind.PROVIDER_ERROR : Kind.INVALID_REQUEST;
        });
  }

  private static Optional<Kind> match(List<Sign> signs, String text) {
    return signs.stream()
        .filter(sign -> sign.pattern.matcher(text).find())
        .map(Sign::kind)
        .findFirst();
  }

  private static Optional<Duration> delay(String message) {
    Matcher delay = DELAY.matcher(message);
    if (!delay.find()) {
      return Optional.empty();
    }
    double millis =
        number(delay.group(1)) * 3_600_000
            + number(delay.group(2)) * 60_000
            + number(delay.group(3)) * ("ms".equals(delay.group(4)) ? 1 : 1000);
    return millis > 0 ? Optional.of(Duration.ofMillis((long) Math.ceil(millis))) : Optional.empty();
  }

  private static double number(@Nullable String digits) {
    return digits == null ? 0 : Double.parseDouble(digits);
  }
}
