package dev.agentcli.engines.claude;

import dev.agentcli.ContextUse;
import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.spi.Out;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** How full the context is, and the windows of a subscription. */
final class ClaudeGauges {
  private static final long LAST_SECOND = Instant.MAX.getEpochSecond();

  private String model = "";
  private long input;
  private OptionalLong tokens = OptionalLong.empty();

  /** Only a result tells it. */
  private OptionalLong limit = OptionalLong.empty();

  void modelIs(String id) {
    if (!id.equals(model)) {
      model = id;
      limit = OptionalLong.empty();
    }
  }

  void messageStarted(Json usage) {
    input = inputOf(usage);
  }

  /** Some gateways count the input only here. */
  void messageEnded(Json usage, Out out) {
    long all = Math.max(input, inputOf(usage)) + usage.integer("output_tokens").orElse(0);
    report(all > 0 ? OptionalLong.of(all) : OptionalLong.empty(), out);
  }

  private static long inputOf(Json usage) {
    return Stream.of("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        .mapToLong(name -> usage.integer(name).orElse(0))
        .sum();
  }

  void compacted(Json boundary, Out out) {
    report(boundary.get("compact_metadata").integer("post_tokens"), out);
  }

  void result(Json result, Out out) {
    OptionalLong told = result.get("modelUsage").get(model).integer("contextWindow");
    if (told.isPresent() && !told.equals(limit)) {
      limit = told;
      report(tokens, out);
    }
  }

  private void report(OptionalLong now, Out out) {
    tokens = now;
    now.ifPresent(count -> out.context(new ContextUse(count, limit)));
  }

  /** Takes a {@code rate_limit_event}. */
  static void limits(Json record, Out out) {
    Json info = record.get("rate_limit_info");
    Map<String, Json> windows =
        info.get("unifiedWindows").isObject()
            ? info.get("unifiedWindows").fields()
            : Map.of(info.string("rateLimitType"), info);
    List<Quota> quotas =
        windows.entrySet().stream()
            .flatMap(each -> quota(each.getKey(), each.getValue()).stream())
            .toList();
    if (quotas.isEmpty()) {
      out.unknown();
    } else {
      out.quota(quotas);
    }
  }

  private static Optional<Quota> quota(String name, Json window) {
    Optional<Duration> length =
        name.startsWith("five_hour")
            ? Optional.of(Duration.ofHours(5))
            : Optional.of(Duration.ofDays(7)).filter(any -> name.startsWith("seven_day"));
    Optional<Instant> resets =
        window.integer("resetsAt").stream()
            .filter(second -> second > 0 && second < LAST_SECOND)
            .mapToObj(Instant::ofEpochSecond)
            .findFirst();
    return window
        .decimal("utilization")
        .map(used -> new Quota(name, used.doubleValue(), length, resets));
  }
}
