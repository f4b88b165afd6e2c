package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** The files that the user's own agent would load, and this turn does not. */
public final class LeftOut {
  private static final int MAX_NAMED = 20;

  private final Map<Path, String> reasons = new LinkedHashMap<>();

  /** Notes a file or folder, with a few words such as "it leads out of the repository". */
  public void add(Path file, String reason) {
    reasons.putIfAbsent(file, reason);
  }

  /** The one warning that names them, if there are any. */
  public Optional<String> warning() {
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
