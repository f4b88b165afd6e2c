package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** The files that the user's own agent would load, and this turn does not. */
public final class LeftOut {
  private static final int MAX_NAMED = 20;

  private final Map<Path, String> reasons = new LinkedHashMap<>();
  private final Set<Path> warned = new HashSet<>();

  /** Notes a file or folder, with a few words such as "it leads out of the repository". */
  public void add(Path file, String reason) {
    reasons.putIfAbsent(file, reason);
  }

  public void addAll(LeftOut other) {
    other.reasons.forEach(this::add);
  }

  /** The one warning that names them, if there are any. */
  public Optional<String> warning() {
    return warning(reasons);
  }

  /** The same for those that no earlier call has given, as in a conversation's later turn. */
  public Optional<String> newWarning() {
    Map<Path, String> fresh = new LinkedHashMap<>(reasons);
    fresh.keySet().removeIf(file -> !warned.add(file));
    return warning(fresh);
  }

  private static Optional<String> warning(Map<Path, String> reasons) {
    if (reasons.isEmpty()) {
      return Optional.empty();
    }
    int more = reasons.size() - MAX_NAMED;
    return Optional.of(
        reasons.entrySet().stream()
            .limit(MAX_NAMED)
            .map(entry -> PathText.of(entry.getKey()) + " (" + entry.getValue() + ")")
            .collect(
                Collectors.joining(
                    ", ",
                    "These were left out at this access level: ",
                    more > 0 ? ", and " + more + " more" : "")));
  }
}
