package dev.agentcli.engines.antigravity;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Pieces;
import dev.agentcli.spi.Out;

/** Antigravity's steps: messages out of their deltas, and the rest for the tools and the usage. */
final class AntigravitySteps {
  private final AntigravityTools tools;
  private final Pieces answer = new Pieces();
  private AntigravityUsage usage = new AntigravityUsage();
  private long answerStep = -1;
  private boolean answerOpen;
  private boolean recordLost;
  private boolean turnOver;

  AntigravitySteps(AntigravityTools tools) {
    this.tools = tools;
  }

  void update(Json step, Out out) {
    if (turnOver) {
      turnOver = false;
      usage = new AntigravityUsage();
      answer.clear();
    }
    tools.confirm(out);
    switch (step.string("step_type")) {
      case "agent_response" -> response(step, out);
      case "tool", "subagent" -> {
        recordLost = false;
        tools.update(step, out);
      }
      case "user_input", "finish" -> {}
      default -> out.unknown();
    }
    usage.update(step, out);
  }

  private void response(Json step, Out out) {
    String delta = step.string("text_delta");
    long index = step.integer("step_index").orElse(-1);
    if (!delta.isEmpty()) {
      if (!answerOpen || index != answerStep) {
        flush(out);
        answer.clear();
      }
      if (recordLost) {
        answer.lose();
      }
      answer.add(delta);
      out.textDelta(delta);
      answerStep = index;
      answerOpen = true;
    }
    recordLost = false;
    if (!step.string("state").equals("ACTIVE") && index == answerStep) {
      flush(out);
    }
  }

  /** Delivers the message that is being received, whole or not. */
  void flush(Out out) {
    if (answerOpen) {
      out.message(answer.text());
      answerOpen = false;
    }
  }

  /** A step that may have held a piece of a message was lost. */
  void lost() {
    recordLost = true;
  }

  Pieces answer() {
    if (recordLost) {
      answer.lose();
    }
    return answer;
  }

  void turnEnded(Json result, boolean resuming, Out out) {
    flush(out);
    if (result.list("denied_actions").isEmpty()) {
      tools.confirm(out);
    } else {
      tools.stoppedAt(result.list("denied_actions"), out);
    }
    if (answer.text().isEmpty()) {
      // The one-object output has no steps to tell the last message from the narration.
      answer.add(result.string("response"));
      out.message(result.string("response"));
    }
    usage.result(result, resuming, out);
    turnOver = true;
  }
}
