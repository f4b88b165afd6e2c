package dev.agentcli;

import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * How full the model's context is.
 *
 * @param limit in tokens; absent if the CLI does not know the model's
 */
public record ContextUse(long tokens, OptionalLong limit) {
  /** From 0 to 1. */
  public OptionalDouble used() {
    return limit.stream()
        .filter(all -> all > 0)
        .mapToDouble(all -> Math.min(1, (double) tokens / all))
        .findFirst();
  }
}
