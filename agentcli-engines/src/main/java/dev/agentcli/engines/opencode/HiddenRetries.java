package dev.agentcli.engines.opencode;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.ProviderErrors;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/**
 * One turn's repeated requests to the model, of which version 1 says nothing over ACP. It goes on
 * in a new message, or in the one that broke off, which only the plugin's report shows.
 */
final class HiddenRetries {
  private static final Failure BROKEN =
      Failure.of(Failure.Kind.PROVIDER_ERROR, "The request to the model failed");

  /** A retry that was made after this many characters of a message. */
  private record Break(String message, long after, AcpDecoder.Retry retry) {}

  private final Compactions compactions;

  /** Reports come ahead of the text that they follow, so each waits for its place. */
  private final Deque<Break> breaks = new ArrayDeque<>();

  /** The message whose text is arriving, or "" after a tool call. */
  private String speaking = "";

  private long heard;
  private String reportedMessage = "";
  private long reportedLength;

  HiddenRetries(Compactions compactions) {
    this.compactions = compactions;
  }

  void reported(Json report, Out out) {
    String message = report.string("messageID");
    long length = report.integer("after").orElse(0);
    Failure cause = ProviderErrors.classify(0, report.string("message"), "", BROKEN.kind());
    Optional<Duration> delay = Optional.of(Duration.ofMillis(report.integer("delay").orElse(0)));
    if (length > (message.equals(reportedMessage) ? reportedLength : 0)) {
      breaks.add(new Break(message, length, new AcpDecoder.Retry(cause, delay)));
    } else {
      out.retry(cause, delay);
    }
    reportedMessage = message;
    reportedLength = length;
  }

  /** The retry that voids the text so far, if this update begins the text of the next attempt. */
  Optional<AcpDecoder.Retry> shownBy(Json update) {
    String type = update.string("sessionUpdate");
    String message = update.string("messageId");
    if (type.startsWith("tool_call") || compactions.isSummary(message)) {
      speaking = "";
    }
    if (!type.equals("agent_message_chunk") || compactions.isSummary(message)) {
      return Optional.empty();
    }
    Optional<AcpDecoder.Retry> retry = Optional.empty();
    if (!message.equals(speaking)) {
      retry =
          Optional.of(new AcpDecoder.Retry(BROKEN, Optional.empty()))
              .filter(one -> !speaking.isEmpty());
      heard = 0;
      // Ids ascend, and nothing more comes of an earlier message.
      breaks.removeIf(earlier -> earlier.message.compareTo(message) < 0);
    } else if (!breaks.isEmpty()
        && breaks.getFirst().message.equals(message)
        && heard >= breaks.getFirst().after) {
      retry = Optional.of(breaks.removeFirst().retry);
      compactions.forget(message);
    }
    speaking = message;
    heard += update.get("content").string("text").length();
    return retry;
  }
}
