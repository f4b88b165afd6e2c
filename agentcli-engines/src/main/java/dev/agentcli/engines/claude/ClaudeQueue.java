package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import java.util.UUID;

/**
 * Tells the records of the host's prompt from those of a turn that Claude Code started itself, as
 * for a scheduled job. The prompt then waits in its queue.
 */
final class ClaudeQueue {
  private String prompt = "";
  private boolean running;
  private boolean othersTurn;

  /** The id for the next prompt, by which Claude Code tells what becomes of it. */
  String nextPrompt() {
    prompt = UUID.randomUUID().toString();
    running = false;
    return prompt;
  }

  /** The prompt has had its answer, with all the background work that it caused. */
  void answered() {
    running = false;
  }

  /** Takes a {@code command_lifecycle} record. Returns whether the prompt will never run. */
  boolean isDropped(Json lifecycle) {
    boolean ours = lifecycle.string("command_uuid").equals(prompt);
    String state = lifecycle.string("state");
    if (state.equals("started")) {
      running |= ours;
      othersTurn = !running;
    } else if (ours && state.equals("queued")) {
      othersTurn = !running;
    }
    return ours && othersTurn && state.matches("cancelled|discarded|refused");
  }

  boolean isOthers(Json record) {
    if (othersTurn
        && (record.string("user_message_uuid").equals(prompt)
            || Records.strings(record.list("user_message_uuids")).contains(prompt))
        && !prompt.isEmpty()) {
      // The other turn has taken the prompt in, and answers it.
      othersTurn = false;
      running = true;
    }
    return othersTurn;
  }
}
