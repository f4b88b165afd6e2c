package dev.agentcli;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * One window of a subscription's allowance.
 *
 * @param name the vendor's, such as "five_hour"
 * @param used from 0 to 1
 */
public record Quota(
    String name, double used, Optional<Duration> window, Optional<Instant> resetsAt) {
  public Quota {
    used = Math.max(0, Math.min(1, used));
  }
}
