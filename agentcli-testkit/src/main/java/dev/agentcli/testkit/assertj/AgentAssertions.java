package dev.agentcli.testkit.assertj;

import dev.agentcli.Event;
import dev.agentcli.TurnResult;
import java.util.ArrayList;
import java.util.List;

/** The entry points. Both can be imported statically beside AssertJ's own {@code assertThat}. */
public final class AgentAssertions {
  private AgentAssertions() {}

  public static TurnResultAssert assertThat(TurnResult result) {
    return new TurnResultAssert(result);
  }

  /** Reads the events to their end, so {@code turn.events()} may be given. */
  public static EventsAssert assertThatEvents(Iterable<? extends Event> events) {
    List<Event> all = new ArrayList<>();
    events.forEach(all::add);
    return new EventsAssert(all);
  }
}
