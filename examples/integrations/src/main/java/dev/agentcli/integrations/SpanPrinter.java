package dev.agentcli.integrations;

import io.opentelemetry.api.trace.SpanId;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** Keeps spans, and prints them as trees when it is flushed. */
final class SpanPrinter implements SpanExporter {
  private static final Set<String> SHOWN =
      Set.of(
          "agentcli.outcome",
          "error.type",
          "gen_ai.usage.input_tokens",
          "gen_ai.usage.output_tokens");

  private final List<SpanData> spans = new ArrayList<>();

  @Override
  public synchronized CompletableResultCode export(Collection<SpanData> ended) {
    spans.addAll(ended);
    return CompletableResultCode.ofSuccess();
  }

  @Override
  public synchronized CompletableResultCode flush() {
    printChildren(SpanId.getInvalid(), "");
    spans.clear();
    return CompletableResultCode.ofSuccess();
  }

  private void printChildren(String parent, String indent) {
    for (SpanData span : spans) {
      if (span.getParentSpanId().equals(parent)) {
        long millis = (span.getEndEpochNanos() - span.getStartEpochNanos()) / 1_000_000;
        StringBuilder line =
            new StringBuilder("span: " + indent + span.getName() + " (" + millis + " ms)");
        span.getAttributes().asMap().entrySet().stream()
            .filter(attribute -> SHOWN.contains(attribute.getKey().getKey()))
            .map(attribute -> " " + attribute.getKey().getKey() + "=" + attribute.getValue())
            .sorted()
            .forEach(line::append);
        System.out.println(line);
        printChildren(span.getSpanId(), indent + "  ");
      }
    }
  }

  @Override
  public CompletableResultCode shutdown() {
    return flush();
  }
}
