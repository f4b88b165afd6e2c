package dev.agentcli.testkit.assertj;

import dev.agentcli.Event;
import dev.agentcli.ToolCall;
import java.util.List;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ListAssert;

/** Assertions on a turn's events. */
public final class EventsAssert extends AbstractAssert<EventsAssert, List<Event>> {
  EventsAssert(List<Event> events) {
    super(events, EventsAssert.class);
  }

  /** Events of these kinds came in this order, with any others between them. */
  public EventsAssert hasKindsInOrder(Class<?>... kinds) {
    Assertions.assertThat(actual.stream().<Class<?>>map(Event::getClass).toList())
        .as("the kinds of event")
        .containsSubsequence(kinds);
    return this;
  }

  /** The main agent's messages are exactly these. */
  public EventsAssert hasMessages(String... texts) {
    ofKind(Event.Message.class)
        .filteredOn(message -> message.parent().isEmpty())
        .extracting(Event.Message::text)
        .containsExactly(texts);
    return this;
  }

  /** The tools that started are exactly of these kinds. */
  public EventsAssert hasTools(ToolCall.Kind... kinds) {
    ofKind(Event.ToolStarted.class).extracting(Event.ToolStarted::kind).containsExactly(kinds);
    return this;
  }

  public EventsAssert hasNoFailedTool() {
    ofKind(Event.ToolFinished.class)
        .allMatch(tool -> tool.status() == Event.ToolFinished.Status.SUCCEEDED, "succeeded");
    return this;
  }

  /** Goes on with the events of one kind. */
  public <E extends Event> ListAssert<E> ofKind(Class<E> kind) {
    return Assertions.assertThat(actual.stream().filter(kind::isInstance).map(kind::cast).toList())
        .as("the %s events", kind.getSimpleName());
  }
}
