package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;

/** Puts a turn's answer together from the main agent's messages. */
final class CodexAnswer {
  private final boolean typed;
  private final Pieces answer = new Pieces();
  private String last = "";
  private String lastPhase = "";

  /** Whether nothing has followed the last message. */
  private boolean isLatest;

  /** Whether the model has declared a part of the answer, which stays whatever follows. */
  private boolean hasParts;

  /** Whether the last message may have been the whole answer, which the next repeats or adds to. */
  private boolean continues;

  CodexAnswer(Request request) {
    typed = request.schema().isPresent();
  }

  /** Takes a completed message item of either protocol. */
  void add(Json item) {
    String text = item.string("text");
    // A note to the user while the model works on is a remark too.
    String phase = item.string("delivery").equals("async") ? "commentary" : item.string("phase");
    // A remark does not replace an answer or a part of one.
    if (text.isEmpty() || (phase.equals("commentary") && lastPhase.endsWith("_answer"))) {
      return;
    }
    if (!(continues || hasParts) || (typed && Json.parse(text).isObject())) {
      answer.clear();
      answer.add(text);
    } else if (continues && text.startsWith(last)) {
      answer.add(text.substring(last.length()));
    } else {
      answer.add(typed || isSpaced(text) ? text : "\n\n" + text);
    }
    last = text;
    isLatest = true;
    lastPhase = phase;
    hasParts |= phase.equals("partial_answer");
    continues = phase.equals("final_answer");
  }

  private boolean isSpaced(String text) {
    return Character.isWhitespace(last.charAt(last.length() - 1))
        || Character.isWhitespace(text.charAt(0));
  }

  /** The stream broke. Codex keeps the whole messages, and the model goes on after them. */
  void streamBroke() {
    continues |= isLatest && !lastPhase.equals("commentary");
  }

  /**
   * A tool call or a steering message has followed, so the last message was no end of the answer.
   */
  void setAside() {
    continues = false;
    isLatest = false;
  }

  /** The verdict on a turn that Codex calls completed. */
  Verdict verdict(Out out) {
    return answer.asAnswer(out);
  }
}
