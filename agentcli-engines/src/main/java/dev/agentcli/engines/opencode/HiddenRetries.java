package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.spi.Out;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One turn's repeated requests to the model, of which version 1 says nothing over ACP. It goes on
 * in a new message, or in the one that broke off, which only its log shows. The log also tells a
 * summary's message from another attempt's.
 */
final class HiddenRetries {
  private static final Pattern STEP =
      Pattern.compile(
          "^timestamp=\\S+ level=INFO \\S+ message=process session\\.id=(\\S+) messageID=(\\S+)");
  private static final Pattern REQUEST =
      Pattern.compile(
          "^timestamp=\\S+ level=INFO \\S+ message=stream .*? session\\.id=(\\S+) small=false");
  private static final Failure CAUSE =
      Failure.of(Failure.Kind.PROVIDER_ERROR, "The request to the model failed");

  private final Compactions compactions;

  /** The message whose text is arriving, or "" after a tool call. */
  private String speaking = "";

  private boolean brokeOff;
  private String loggedStep = "";
  private int loggedRequests;

  HiddenRetries(Compactions compactions) {
    this.compactions = compactions;
  }

  void logged(String line, String sessionId, Out out) {
    Matcher step = STEP.matcher(line);
    Matcher request = REQUEST.matcher(line);
    if (step.find() && step.group(1).equals(sessionId)) {
      loggedStep = step.group(2);
      loggedRequests = 0;
    } else if (request.find() && request.group(1).equals(sessionId)) {
      if (line.contains(" agent=compaction ")) {
        compactions.summarisedIn(loggedStep);
      } else if (++loggedRequests > 1) {
        brokeOff = speaking.equals(loggedStep);
        if (speaking.isEmpty()) {
          out.retry(CAUSE.message(), Optional.empty());
        }
      }
    }
  }

  /** The retry that voids the text so far, if this update begins the text of the next attempt. */
  Optional<AcpDecoder.Retry> shownBy(Json update) {
    String type = update.string("sessionUpdate");
    boolean again = false;
    String message = update.string("messageId");
    if (type.equals("agent_message_chunk") && compactions.isSummary(message)) {
      // What came of it before the log told is left to be voided.
      speaking = speaking.equals(message) ? message : "";
    } else if (type.equals("agent_message_chunk")) {
      again = !speaking.isEmpty() && (brokeOff || !speaking.equals(message));
      if (brokeOff) {
        compactions.forget(message);
      }
      speaking = message;
      brokeOff = false;
    } else if (type.startsWith("tool_call")) {
      speaking = "";
    }
    return again ? Optional.of(new AcpDecoder.Retry(CAUSE, Optional.empty())) : Optional.empty();
  }

  boolean inLastStep() {
    return loggedRequests > 1;
  }
}
