package dev.agentcli.engines.codex;

import dev.agentcli.ContextUse;
import dev.agentcli.Json;
import dev.agentcli.Quota;
import dev.agentcli.Session;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Codex reports a thread's totals, so a turn's usage is what they grew by. */
final class CodexUsage {
  private static final int TAIL = 1 << 20;
  private static final DateTimeFormatter FOLDER =
      DateTimeFormatter.ofPattern("uuuu/MM/dd", Locale.ROOT).withZone(ZoneOffset.UTC);
  private static final OptionalLong ZERO = OptionalLong.of(0);

  private CodexUsage() {}

  /** From the counts of {@code exec} or of a transcript. */
  static Usage of(Json usage) {
    return disjoint(
        usage.integer("input_tokens"),
        usage.integer("cached_input_tokens"),
        usage.integer("cache_write_input_tokens"),
        usage.integer("output_tokens"),
        usage.integer("reasoning_output_tokens"));
  }

  static Usage ofAppServer(Json usage) {
    return disjoint(
        usage.integer("inputTokens"),
        usage.integer("cachedInputTokens"),
        usage.integer("cacheWriteInputTokens"),
        usage.integer("outputTokens"),
        usage.integer("reasoningOutputTokens"));
  }

  /** The last response's tokens are what the next request starts from. */
  static Optional<ContextUse> context(Json report) {
    return report.get("last").integer("totalTokens").stream()
        .mapToObj(tokens -> new ContextUse(tokens, report.integer("modelContextWindow")))
        .findFirst();
  }

  /** A plan's own limit has the id "codex", and a model may have another beside it. */
  static List<Quota> quota(Json limits) {
    String id = limits.string("limitId");
    String prefix = id.isEmpty() || id.equals("codex") ? "" : id + "/";
    return Stream.of("primary", "secondary")
        .flatMap(name -> window(prefix + name, limits.get(name)).stream())
        .toList();
  }

  private static Optional<Quota> window(String name, Json window) {
    return window
        .decimal("usedPercent")
        .map(
            percent ->
                new Quota(
                    name,
                    percent.doubleValue() / 100,
                    plausible(window.integer("windowDurationMins")).map(Duration::ofMinutes),
                    plausible(window.integer("resetsAt")).map(Instant::ofEpochSecond)));
  }

  private static Optional<Long> plausible(OptionalLong number) {
    return number.stream().filter(value -> value > 0 && value < 1L << 40).boxed().findFirst();
  }

  /** Codex's input includes the cache's, and its output the reasoning. */
  private static Usage disjoint(
      OptionalLong input,
      OptionalLong cached,
      OptionalLong written,
      OptionalLong output,
      OptionalLong reasoning) {
    return new Usage(
        Records.without(Records.without(input, cached), written),
        cached,
        written,
        Records.without(output, reasoning),
        reasoning,
        Optional.empty(),
        false);
  }

  /**
   * The totals before this turn. The transcript is asked first, since a token lacks failed turns
   * and those that ran after it was stored.
   */
  static Usage before(Optional<Session> session, Probes probes) {
    if (session.isEmpty()) {
      return new Usage(ZERO, ZERO, ZERO, ZERO, ZERO, Optional.empty(), false);
    }
    return transcript(session.get().id(), probes)
        .flatMap(file -> probes.readEnd(file, TAIL))
        .flatMap(CodexUsage::lastTotals)
        .or(() -> session.map(Session::usage).filter(totals -> !totals.partial()))
        .orElse(Usage.UNKNOWN);
  }

  /** It is filed under the local date on which the thread began, which its id holds in UTC. */
  private static Optional<Path> transcript(String id, Probes probes) {
    Instant began = Instant.ofEpochMilli(UUID.fromString(id).getMostSignificantBits() >>> 16);
    Path sessions = CodexSettings.home(probes).resolve("sessions");
    return IntStream.of(0, -1, 1)
        .mapToObj(
            days -> PathText.resolve(sessions, FOLDER.format(began.plus(Duration.ofDays(days)))))
        .flatMap(folder -> probes.list(folder).stream())
        .filter(file -> PathText.name(file).endsWith(id + ".jsonl"))
        .findFirst();
  }

  private static Optional<Usage> lastTotals(String transcript) {
    return transcript
        .lines()
        .filter(line -> line.contains("\"total_token_usage\""))
        .map(line -> of(Json.parse(line).get("payload").get("info").get("total_token_usage")))
        .filter(Usage::hasFigures)
        .reduce((earlier, later) -> later);
  }
}
