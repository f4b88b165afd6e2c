package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import dev.agentcli.Quota;
import java.util.List;
import java.util.Optional;

/** How a CLI says the parts of a chat. By default it has none of them, and prints nothing. */
public interface ChatWire {
  ChatWire NONE = new ChatWire() {};

  /** Whether this message, which has come during a turn, steers it. */
  default boolean isSteering(Json message) {
    return false;
  }

  /** For a CLI that is not sent them: asks the host for the steering messages that it has. */
  default List<Json> fetchSteering() {
    return List.of();
  }

  /** Prints that the model has been given a steering message, and gives its text. */
  default String takeSteering(Json message) {
    throw FakeCli.notImitated("steering");
  }

  /** Gives the answer, which is "" if it was declined; or empty if the model may not ask. */
  default Optional<String> ask(String question, List<String> choices) throws InterruptedException {
    return Optional.empty();
  }

  default void compacted() {}

  default void quota(List<Quota> windows) {}

  /** The session's history has grown. */
  default void remembered(List<Sessions.Entry> history) {}
}
