package dev.agentcli.engines.claude;

import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * The main agent's last message. The result record has only its last block, which is less than the
 * answer when the message had several or was continued after the token limit.
 */
final class ClaudeAnswer {
  private final Pieces pieces = new Pieces();
  private @Nullable String messageId;
  private boolean continues;
  private boolean lostBlock;

  void text(String id, String text) {
    if (text.isEmpty()) {
      return;
    }
    if (!continues && (id.isEmpty() || !id.equals(messageId))) {
      pieces.clear();
    } else if (lostBlock) {
      pieces.lose();
    }
    pieces.add(text);
    messageId = id;
    continues = false;
    lostBlock = false;
  }

  /** What came before a tool call is narration, if any text follows. */
  void toolCalled() {
    messageId = null;
    continues = false;
    lostBlock = false;
  }

  /** The token limit cut the message, and the next one carries on from there. */
  void willContinue() {
    continues = messageId != null || lostBlock;
  }

  void blockLost() {
    lostBlock = true;
  }

  Verdict verdict(String reported, Out out) {
    if (lostBlock && (continues || reported.isEmpty())) {
      pieces.lose();
    } else if (!pieces.text().stripTrailing().endsWith(reported.strip())) {
      return Verdict.completed(reported);
    }
    return pieces.asAnswer(out);
  }
}
