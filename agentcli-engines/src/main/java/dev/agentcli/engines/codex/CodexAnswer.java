package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;

/** Picks a turn's answer from the main agent's messages. */
final class CodexAnswer {
  private final Pieces answer = new Pieces();
  private boolean isFinal;

  /** Takes a completed message item of either protocol. */
  void add(Json item) {
    String text = item.string("text");
    String phase = item.string("phase");
    // A remark after the final answer does not replace it.
    if (!text.isEmpty() && !(isFinal && phase.equals("commentary"))) {
      answer.clear();
      answer.add(text);
      isFinal = phase.equals("final_answer");
    }
  }

  Verdict verdict(Out out) {
    return answer.asAnswer(out);
  }
}
