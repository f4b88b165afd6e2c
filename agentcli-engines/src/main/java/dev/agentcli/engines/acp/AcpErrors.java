package dev.agentcli.engines.acp;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.ProviderErrors;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns an agent's JSON-RPC errors into failures. */
final class AcpErrors {
  private static final long AUTHENTICATION_REQUIRED = -32000;
  private static final long RESOURCE_NOT_FOUND = -32002;
  private static final long QUOTA_EXCEEDED = -32003;
  private static final long INVALID_PARAMS = -32602;
  private static final Pattern NOT_FOUND = Pattern.compile("(?i)session.{0,200}not found");

  private AcpErrors() {}

  static Failure classify(String method, Json error) {
    long code = error.integer("code").orElse(0);
    String message = message(error);
    if (code == AUTHENTICATION_REQUIRED || method.equals("authenticate")) {
      return Failure.of(Failure.Kind.AUTHENTICATION, message);
    } else if (code == QUOTA_EXCEEDED && method.equals("session/prompt")) {
      // Elsewhere Qwen Code gives this code to a workspace that it does not trust.
      return Failure.of(Failure.Kind.QUOTA_EXHAUSTED, message);
    } else if (method.matches("session/(load|resume|fork|delete)")
        && (code == RESOURCE_NOT_FOUND || NOT_FOUND.matcher(message).find())) {
      return Failure.of(Failure.Kind.SESSION_NOT_FOUND, message);
    }
    Failure.Kind otherwise =
        code == INVALID_PARAMS ? Failure.Kind.INVALID_REQUEST : Failure.Kind.CLI_ERROR;
    // Some agents give the provider's HTTP status as the code, and some its type of error as data.
    String type = error.get("data").string("errorKind");
    String body = type.isEmpty() ? "" : Json.object("type", type, "message", message).toString();
    return method.equals("session/prompt")
        ? ProviderErrors.classify(Math.max(code, 0), message, body, otherwise)
        : Failure.of(otherwise, message);
  }

  /** The innermost message. The protocol's libraries put an exception's own in the data. */
  static String message(Json error) {
    Json data = error.get("data");
    return Stream.of(
            Records.firstString(data, "details", "message"),
            data.string(),
            error.string("message").replaceFirst("^Internal error: ", ""))
        .filter(text -> !text.isBlank())
        .findFirst()
        .orElse("The agent reported an error and gave no message");
  }

  /** For what the handshake shows that the agent does not offer. */
  static Failure lacking(String ability) {
    return Failure.of(Failure.Kind.INVALID_REQUEST, "This agent cannot " + ability);
  }
}
