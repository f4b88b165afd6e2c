package dev.agentcli.internal.turn;

import dev.agentcli.AgentException;
import dev.agentcli.Event;
import dev.agentcli.Session;
import dev.agentcli.SessionInfo;
import dev.agentcli.TurnResult;
import dev.agentcli.internal.config.TurnRequest;
import dev.agentcli.spi.Request.Task;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks a CLI about its past sessions. Each query is a turn that calls no model. */
public final class Queries {
  private Queries() {}

  public static List<SessionInfo> sessions(AgentState agent) {
    return run(agent, Task.LIST_SESSIONS, null, new ArrayList<>())
        .log()
        .listings()
        .sessions()
        .stream()
        .sorted(Comparator.comparing(SessionInfo::updated).reversed())
        .toList();
  }

  public static List<Event> history(AgentState agent, Session session) {
    List<Event> events = new ArrayList<>();
    run(agent, Task.READ_HISTORY, session, events);
    // The rest come from the process that read it, and are no part of the session.
    events.removeIf(
        event ->
            event instanceof Event.SessionStarted
                || event instanceof Event.StderrLine
                || event instanceof Event.Unknown);
    return List.copyOf(events);
  }

  public static void delete(AgentState agent, Session session) {
    run(agent, Task.DELETE_SESSION, session, new ArrayList<>());
  }

  private static RunningTurn run(
      AgentState agent, Task task, @Nullable Session session, List<Event> events) {
    TurnRequest request = TurnRequest.of(task, agent.settings().forQuery(), session, false);
    try (RunningTurn turn = RunningTurn.begin(new RunningTurn(agent, request, events::add, null))) {
      requireCompleted(turn.result());
      return turn;
    }
  }

  static void requireCompleted(TurnResult result) {
    if (!result.isCompleted()) {
      throw new AgentException(
          "The CLI did not answer: "
              + result.failure().map(String::valueOf).orElse(result.outcome().name()));
    }
  }
}
