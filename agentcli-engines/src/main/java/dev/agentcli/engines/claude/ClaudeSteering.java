package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.spi.Out;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Messages for the running turn. Claude Code takes one in after a tool call, and otherwise makes a
 * turn of it, faster than it can be withdrawn. The prompt's hook then blocks that turn, so nothing
 * is sent until that hook is seen to work.
 */
final class ClaudeSteering {
  private final ClaudeControl control;
  private final Map<String, String> held = new LinkedHashMap<>();
  private final Set<String> sent = new LinkedHashSet<>();
  private final Set<String> late = new LinkedHashSet<>();
  private boolean open;
  private boolean blocking;
  private @Nullable Consumer<Out> settled;

  ClaudeSteering(ClaudeControl control) {
    this.control = control;
  }

  void steer(String id, String text, Out out) {
    if (open) {
      sent.add(id);
      out.send(ClaudePrompt.line(id, Json.of(text), true));
    } else {
      held.put(id, text);
    }
  }

  /** Takes a {@code command_lifecycle} record. */
  void lifecycle(Json record, Out out) {
    String id = record.string("command_uuid");
    String state = record.string("state");
    if (state.equals("started")) {
      blocking = late.contains(id);
      if (sent.remove(id)) {
        out.steered(id, true);
      }
    } else if (!state.equals("queued")) {
      gone(id, out);
    }
  }

  private void gone(String id, Out out) {
    Consumer<Out> then = settled;
    if (late.remove(id) && late.isEmpty() && then != null) {
      settled = null;
      then.accept(out);
    }
  }

  /** Calls back once no late message is left. With its stdin closed, Claude Code would run one. */
  void whenSettled(Out out, Consumer<Out> then) {
    if (late.isEmpty()) {
      then.accept(out);
    } else {
      settled = then;
    }
  }

  /** Whether the prompt that Claude Code is about to run is a message that came too late. */
  boolean isLate() {
    return blocking;
  }

  /** The turn's own prompt has reached its hook. */
  void promptStarts(Out out) {
    open = true;
    held.forEach((id, text) -> steer(id, text, out));
    held.clear();
  }

  /** The turn has its result, or is being stopped. */
  void close(Out out) {
    open = false;
    held.clear();
    for (String id : sent) {
      late.add(id);
      // Left in the queue, it could be merged with the next prompt.
      control.send(
          Json.object("subtype", "cancel_async_message", "message_uuid", id),
          out,
          (reply, later) -> {
            if (reply.get("response").isTrue("cancelled")) {
              gone(id, later);
            }
          });
    }
    sent.clear();
  }
}
