package dev.agentcli.internal.event;

import dev.agentcli.ContextUse;
import dev.agentcli.Quota;
import dev.agentcli.TurnResult;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The last values of a turn's gauges. Each setter gives the new value if it is a change. */
final class Gauges {
  private static final int MAX_WINDOWS = 100;

  private final Map<String, Quota> windows = new LinkedHashMap<>();
  private @Nullable ContextUse context;

  Optional<ContextUse> context(ContextUse now) {
    boolean changed = !now.equals(context);
    context = now;
    return Optional.of(now).filter(use -> changed);
  }

  Optional<List<Quota>> quota(List<Quota> now) {
    List<Quota> before = List.copyOf(windows.values());
    now.stream()
        .filter(window -> windows.size() < MAX_WINDOWS)
        .forEach(window -> windows.put(window.name(), window));
    return Optional.of(List.copyOf(windows.values())).filter(all -> !all.equals(before));
  }

  void addTo(TurnResult.Builder result) {
    result.quota(List.copyOf(windows.values()));
    if (context != null) {
      result.context(context);
    }
  }
}
