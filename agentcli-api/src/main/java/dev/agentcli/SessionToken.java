package dev.agentcli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.spi.PathText;
import java.math.BigDecimal;
import java.nio.file.InvalidPathException;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The stored form of a session: "agentcli1." and a JSON object in URL-safe Base64. */
final class SessionToken {
  private static final String VERSION = "1";
  private static final int MAX_COST_DIGITS = 1000;
  // Editors put a byte order mark before a token that was saved to a file.
  private static final Pattern FORM = Pattern.compile("\uFEFF?\\s*agentcli(\\d+)\\.(\\S*)\\s*");

  private SessionToken() {}

  static String write(Session session) {
    Usage usage = session.usage();
    Json json =
        Json.object(
            "engine", session.engine(),
            "id", session.id(),
            "directory", session.directory(),
            "usage",
                Json.object(
                    "input", usage.inputTokens(),
                    "cached", usage.cachedInputTokens(),
                    "written", usage.cacheWriteTokens(),
                    "output", usage.outputTokens(),
                    "reasoning", usage.reasoningTokens(),
                    "cost", usage.costUsd().map(BigDecimal::toString),
                    "partial", usage.partial()));
    byte[] bytes = json.toString().getBytes(UTF_8);
    return "agentcli"
        + VERSION
        + "."
        + Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }

  static Session read(String token) {
    Matcher form = FORM.matcher(token);
    if (!form.matches()) {
      throw new IllegalArgumentException(
          "Not a session token. Pass what Session.token() gave, or a bare id to Session.of()");
    }
    if (!form.group(1).equals(VERSION)) {
      throw new IllegalArgumentException(
          "This session token has format " + form.group(1) + ", which needs a later agentcli");
    }
    try {
      Json json = Json.parse(new String(Base64.getUrlDecoder().decode(form.group(2)), UTF_8));
      Json usage = json.get("usage");
      return new Session(
          json.string("engine"),
          json.string("id"),
          present(json.string("directory")).map(PathText::parse),
          new Usage(
              usage.integer("input"),
              usage.integer("cached"),
              usage.integer("written"),
              usage.integer("output"),
              usage.integer("reasoning"),
              present(usage.string("cost")).map(SessionToken::cost),
              usage.isTrue("partial")));
    } catch (InvalidPathException e) {
      throw new IllegalArgumentException(
          "The session's directory is no path on this system: " + e.getMessage(), e);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("This session token is cut short or damaged", e);
    }
  }

  /** Adding to a number such as 1E999999999 would write out all of its digits. */
  private static BigDecimal cost(String text) {
    BigDecimal cost = text.length() > MAX_COST_DIGITS ? null : new BigDecimal(text);
    if (cost == null
        || Math.abs((long) cost.scale()) > MAX_COST_DIGITS
        || cost.toString().length() > MAX_COST_DIGITS) {
      throw new IllegalArgumentException("The cost has too many digits");
    }
    return cost;
  }

  private static Optional<String> present(String value) {
    return value.isEmpty() ? Optional.empty() : Optional.of(value);
  }
}
