package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Usage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The sessions that one fake has started, with their usage and history. Thread-safe. */
public final class Sessions {
  /** What a CLI keeps of a session. */
  public record State(Path directory, Usage total) {}

  /** One item of a session's history. */
  public record Entry(String id, Kind kind, String text) {
    public enum Kind {
      USER,
      MODEL,
      COMPACTION
    }
  }

  /** A session that has a history. */
  public record Listing(String id, String title, Instant updated) {}

  /** A fork that has had no turn: the session that it comes from, and how many entries it keeps. */
  public record Cut(String source, long length) {}

  private record History(List<Entry> entries, Instant updated) {}

  private final Map<String, History> histories = new ConcurrentHashMap<>();

  /** A host deletes a session that has a file by deleting that. */
  private final Map<String, Path> files = new ConcurrentHashMap<>();

  private final Map<String, State> states = new ConcurrentHashMap<>();

  private final Map<String, Cut> cuts = new ConcurrentHashMap<>();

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
    Path file = files.get(id);
    return states.containsKey(id) && (file == null || Files.exists(file));
  }

  /** Sets an id aside for a fork before this message, and says whether there is such a message. */
  public boolean cut(String source, String message, String fork) {
    int length = history(source).stream().map(Entry::id).toList().indexOf(message);
    if (length >= 0) {
      cuts.put(fork, new Cut(source, length));
    }
    return length >= 0;
  }

  public Optional<Cut> takeCut(String fork) {
    return Optional.ofNullable(cuts.remove(fork));
  }

  public void keepIn(String id, Path file) {
    files.put(id, file);
  }

  public void remove(String id) {
    states.remove(id);
    histories.remove(id);
  }

  public List<Entry> history(String id) {
    History history = histories.get(id);
    return history == null ? List.of() : history.entries();
  }

  void setHistory(String id, List<Entry> entries) {
    histories.put(id, new History(List.copyOf(entries), Instant.now()));
  }

  /** Gives the whole history. */
  synchronized List<Entry> append(String id, Entry entry) {
    setHistory(id, Stream.concat(history(id).stream(), Stream.of(entry)).toList());
    return history(id);
  }

  /** Those of this directory, the newest first. */
  public List<Listing> in(Path directory) {
    return histories.entrySet().stream()
        .filter(each -> directory(each.getKey()).equals(Optional.of(directory)))
        .flatMap(
            each ->
                each.getValue().entries().stream()
                    .limit(1)
                    .map(
                        first ->
                            new Listing(each.getKey(), first.text(), each.getValue().updated())))
        .sorted(Comparator.comparing(Listing::updated).reversed())
        .toList();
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
