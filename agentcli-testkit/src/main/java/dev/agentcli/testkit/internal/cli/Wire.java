package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Makes and reads the values that the imitations exchange. */
public final class Wire {
  private Wire() {}

  /** JSON from a template with ' for each quote and $ for each value. */
  public static Json json(String template, @Nullable Object... values) {
    String[] pieces = template.replace('\'', '"').split("\\$", -1);
    StringBuilder text = new StringBuilder(pieces[0]);
    for (int i = 1; i < pieces.length; i++) {
      text.append(Json.of(values[i - 1])).append(pieces[i]);
    }
    Json json = Json.parse(text.toString());
    if (!json.exists() || values.length != pieces.length - 1) {
      throw new IllegalArgumentException("Not a template for " + values.length + ": " + template);
    }
    return json;
  }

  /** The fields of both objects, at every depth, and the later value of any other pair. */
  public static Json merged(Json base, Json more) {
    if (!base.isObject() || !more.isObject()) {
      return more.exists() ? more : base;
    }
    Json result = base;
    for (Map.Entry<String, Json> field : more.fields().entrySet()) {
      result = result.with(field.getKey(), merged(base.get(field.getKey()), field.getValue()));
    }
    return result;
  }

  public static Optional<String> text(Json json, String field) {
    return Optional.of(json.string(field)).filter(text -> !text.isEmpty());
  }

  public static List<String> strings(List<Json> items) {
    return items.stream().map(Json::string).toList();
  }

  public static Map<String, String> strings(Json object, UnaryOperator<String> change) {
    Map<String, String> strings = new HashMap<>();
    object.fields().forEach((name, value) -> strings.put(name, change.apply(value.string())));
    return strings;
  }

  public static long input(Usage usage) {
    return usage.inputTokens().orElse(0);
  }

  public static long cached(Usage usage) {
    return usage.cachedInputTokens().orElse(0);
  }

  public static long written(Usage usage) {
    return usage.cacheWriteTokens().orElse(0);
  }

  public static long output(Usage usage) {
    return usage.outputTokens().orElse(0);
  }

  public static long thought(Usage usage) {
    return usage.reasoningTokens().orElse(0);
  }

  public static BigDecimal cost(Usage usage) {
    return usage.costUsd().orElse(BigDecimal.ZERO);
  }

  public static Usage costing(BigDecimal usd) {
    OptionalLong none = OptionalLong.empty();
    return new Usage(none, none, none, none, none, Optional.of(usd), false);
  }

  public static BigDecimal seconds(Duration duration) {
    return new BigDecimal(
        BigDecimal.valueOf(duration.toMillis(), 3).stripTrailingZeros().toPlainString());
  }
}
