package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Usage;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/** The sessions that one fake has started, with their usage so far. Thread-safe. */
public final class Sessions {
  /** What a CLI keeps of a session. */
  public record State(Path directory, Usage total) {}

  private final Map<String, State> states = new ConcurrentHashMap<>();

  public static String newId() {
    return UUID.randomUUID().toString();
  }

  public static String newOpenCodeId() {
    return "ses_" + newId().replace("-", "").substring(0, 26);
  }

  public void put(String id, Path directory, Usage total) {
    states.put(id, new State(directory, total));
  }

  public boolean has(String id) {
    return states.containsKey(id);
  }

  public Optional<Path> directory(String id) {
    return Optional.ofNullable(states.get(id)).map(State::directory);
  }

  public Usage total(String id) {
    State state = states.get(id);
    return state == null ? Usage.UNKNOWN : state.total();
  }

  public Map<String, State> all() {
    return Map.copyOf(states);
  }
}
