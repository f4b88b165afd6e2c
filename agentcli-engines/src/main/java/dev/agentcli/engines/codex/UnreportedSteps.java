package dev.agentcli.engines.codex;

import dev.agentcli.Event;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import java.util.Map;
import java.util.OptionalInt;

/**
 * Lets the step cap count the calls for which Codex shows no item, such as a refused patch or a
 * command that the sandbox stops at once. A response that another one follows made a call.
 */
final class UnreportedSteps {
  private enum State {
    /** The response under way has shown a call. */
    SHOWN,
    /** The last response showed none. */
    SILENT,
    /** The last response showed none, and the one under way has. */
    SILENT_THEN_SHOWN
  }

  private final Map<String, State> turns = Records.boundedMap();
  private int count;

  /** An item explains the response that this turn is at. */
  void accountFor(String turnId) {
    turns.merge(
        turnId,
        State.SHOWN,
        (state, shown) -> state == State.SHOWN ? shown : State.SILENT_THEN_SHOWN);
  }

  /** A response and its calls have ended. */
  void responded(String turnId, Out out) {
    State state = turns.remove(turnId);
    if (state == null || state == State.SILENT) {
      turns.put(turnId, State.SILENT);
    }
    if (state == State.SILENT || state == State.SILENT_THEN_SHOWN) {
      String id = "unreported-" + ++count;
      out.toolStarted(ToolCall.of(id, ToolCall.Kind.OTHER, "unreported", Json.object()));
      out.toolFinished(id, Event.ToolFinished.Status.UNFINISHED, "", OptionalInt.empty());
    }
  }
}
