package dev.agentcli.engines.opencode;

import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * One turn's compactions on version 1, which passes each summary off as a message and then tells
 * the model to go on, even if it had finished. The two pipes can be read in any order, so the
 * answer is chosen at the end.
 */
final class Compactions {
  private static final int MAX_MESSAGES = 8;

  private final Map<String, Boolean> summaries = Records.boundedMap();

  /** The messages since the last tool call, by their ids. */
  private final Map<String, Pieces> messages = new LinkedHashMap<>();

  void said(String messageId, String text) {
    if (messages.size() < MAX_MESSAGES || messages.containsKey(messageId)) {
      messages.computeIfAbsent(messageId, id -> new Pieces()).add(text);
    }
  }

  /** What this message has said so far is no answer. */
  void forget(String messageId) {
    messages.remove(messageId);
  }

  void toolCalled() {
    messages.clear();
  }

  void summarisedIn(String messageId) {
    summaries.put(messageId, true);
  }

  boolean isSummary(String messageId) {
    return summaries.containsKey(messageId);
  }

  /** The answer that the model had given before a summary, unless it went back to work. */
  Optional<Verdict> earlierAnswer(Out out) {
    Pieces before = null;
    for (Map.Entry<String, Pieces> message : messages.entrySet()) {
      if (!isSummary(message.getKey())) {
        before = message.getValue();
      } else if (before != null) {
        out.warning(
            "OpenCode compacted the session after the answer and told the model to go on. Its reply to that is only in the events");
        return Optional.of(before.asAnswer(out));
      }
    }
    return Optional.empty();
  }
}
