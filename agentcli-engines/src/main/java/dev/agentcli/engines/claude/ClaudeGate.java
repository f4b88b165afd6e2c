package dev.agentcli.engines.claude;

import dev.agentcli.spi.Out;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Keeps commands and file tools from overlapping. Subagents run side by side, and one's command
 * could put a link in the place of a path that has just been checked for another.
 */
final class ClaudeGate {
  /** A call of the main agent, whose id is "", or of a subagent. */
  record Call(String id, String agent, boolean isCommand) {}

  private record Waiting(Call call, Consumer<Out> start) {}

  private final Map<String, Call> running = new HashMap<>();
  private final List<Waiting> waiting = new ArrayList<>();

  /** Starts the call once none of the other kind is running. */
  void enter(Call call, Out out, Consumer<Out> start) {
    // An agent runs nothing beside a command, so these have ended, even if no record said so.
    running
        .values()
        .removeIf(other -> other.agent.equals(call.agent) && (other.isCommand || call.isCommand));
    waiting.add(new Waiting(call, start));
    admit(out);
  }

  void leave(String id, Out out) {
    running.remove(id);
    waiting.removeIf(each -> each.call.id.equals(id));
    admit(out);
  }

  /** None of this agent's calls is running now. */
  void leaveAll(String agent, Out out) {
    running.values().removeIf(call -> call.agent.equals(agent));
    waiting.removeIf(each -> each.call.agent.equals(agent));
    admit(out);
  }

  void clear() {
    running.clear();
    waiting.clear();
  }

  private void admit(Out out) {
    for (Waiting next : List.copyOf(waiting)) {
      if (running.values().stream().allMatch(call -> call.isCommand == next.call.isCommand)
          && waiting.remove(next)) {
        running.put(next.call.id, next.call);
        next.start.accept(out);
      }
    }
  }
}
