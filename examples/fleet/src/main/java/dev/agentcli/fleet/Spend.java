package dev.agentcli.fleet;

import dev.agentcli.Usage;
import java.math.BigDecimal;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a job's attempts have used. A figure that no CLI reported is null.
 *
 * @param partial whether some attempt used more than it reported
 */
public record Spend(@Nullable Long tokens, @Nullable BigDecimal costUsd, boolean partial) {
  static final Spend NONE = new Spend(null, null, false);

  Spend plus(Usage usage) {
    return new Spend(
        Stream.concat(Stream.ofNullable(tokens), usage.totalTokens().stream().boxed())
            .reduce(Long::sum)
            .orElse(null),
        Stream.concat(Stream.ofNullable(costUsd), usage.costUsd().stream())
            .reduce(BigDecimal::add)
            .orElse(null),
        partial || usage.partial() || !usage.isKnown());
  }
}
