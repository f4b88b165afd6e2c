package dev.agentcli.engines.acp;

import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Verdict;

/** What one agent or subagent says in a turn: chunks become messages, reasoning and an answer. */
final class AcpSpeech {
  private final Pieces message = new Pieces();
  private final Pieces thought = new Pieces();

  /** The messages since the last tool call. A model that reaches its output limit sends several. */
  private final Pieces answer = new Pieces();

  private String messageId = "";
  private String thoughtId = "";
  private boolean toolEnded;
  private boolean planned;

  void say(String id, String text, Out out) {
    endThought(out);
    boolean another = !id.isEmpty() && !id.equals(messageId);
    if (planned || (another && toolEnded)) {
      endStep(out);
    } else if (another) {
      flush(out);
    }
    messageId = id.isEmpty() ? messageId : id;
    message.add(text);
    out.textDelta(text);
  }

  void think(String id, String text, Out out) {
    if (!id.equals(thoughtId)) {
      endThought(out);
    }
    thoughtId = id;
    thought.add(text);
    out.reasoningDelta(text);
  }

  /** A tool is called, so what was said until now is narration. */
  void endStep(Out out) {
    flush(out);
    answer.clear();
    toolEnded = false;
    planned = false;
  }

  void toolEnded() {
    toolEnded = true;
  }

  /** A plan stands for a tool call that the agent hides, if more is said after it. */
  void planned() {
    planned = true;
  }

  /** Forgets the attempt that is being made again. */
  void discard() {
    message.clear();
    thought.clear();
  }

  void lose() {
    message.lose();
    // The lost record may have begun the answer, so no new step may forget the loss.
    toolEnded = false;
    planned = false;
  }

  void flush(Out out) {
    endThought(out);
    String text = message.text();
    out.message(text);
    answer.add(text);
    if (!message.isWhole()) {
      answer.lose();
    }
    message.clear();
  }

  private void endThought(Out out) {
    out.reasoning(thought.text());
    thought.clear();
  }

  boolean hasAnswer() {
    return !message.text().isBlank() || !answer.text().isBlank() || !answer.isWhole();
  }

  Verdict asAnswer(Out out) {
    return answer.asAnswer(out);
  }
}
