package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Records;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** What the model's responses of one turn add up to. */
record GeminiUsage(Usage total, String finish, int answers, long answerInput, boolean compacted) {
  static final GeminiUsage NONE = new GeminiUsage(Usage.UNKNOWN, "", 0, 0, false);

  /**
   * A line of the file of recorded responses. Only the conversation's responses are streamed, and
   * those of subagents, which never come last.
   */
  static GeminiUsage ofRecorded(Json line) {
    boolean streamed = line.string("method").equals("generateContentStream");
    List<Json> chunks = streamed ? line.list("response") : List.of(line.get("response"));
    Json counts =
        chunks.stream()
            .map(chunk -> chunk.get("usageMetadata"))
            .filter(Json::isObject)
            .reduce(Json.MISSING, (earlier, later) -> later);
    List<Json> candidates =
        chunks.stream().flatMap(chunk -> chunk.list("candidates").stream()).toList();
    Usage usage =
        usage(
            counts,
            "promptTokenCount",
            "cachedContentTokenCount",
            "candidatesTokenCount",
            "thoughtsTokenCount");
    if (streamed) {
      Stream<String> reasons =
          candidates.stream().map(candidate -> candidate.string("finishReason"));
      String finish =
          reasons.filter(text -> !text.isEmpty()).reduce("NONE", (earlier, later) -> later);
      return new GeminiUsage(usage, finish, 1, counts.integer("promptTokenCount").orElse(0), false);
    }
    // Gemini CLI's other questions to the model, such as which model to use, are answered in JSON.
    boolean summary =
        candidates.stream()
            .flatMap(candidate -> candidate.get("content").list("parts").stream())
            .anyMatch(
                part -> !part.isTrue("thought") && !Json.parse(part.string("text")).isObject());
    return new GeminiUsage(usage, "", 0, 0, summary);
  }

  /** A record of the telemetry file, which says "stop" of every chunk that has no reason. */
  static GeminiUsage ofTelemetry(Json record) {
    Json event = record.get("attributes");
    if (!event.string("event.name").equals("gemini_cli.api_response")) {
      return NONE;
    }
    Usage usage =
        usage(
            event,
            "input_token_count",
            "cached_content_token_count",
            "output_token_count",
            "thoughts_token_count");
    if (!event.string("role").equals("main")) {
      return new GeminiUsage(usage, "", 0, 0, event.string("role").equals("utility_compressor"));
    }
    String finish =
        event.list("finish_reasons").stream()
            .map(Json::string)
            .reduce((earlier, later) -> later.equals("stop") ? earlier : later)
            .orElse("NONE");
    return new GeminiUsage(usage, finish, 1, event.integer("input_token_count").orElse(0), false);
  }

  /** Input includes the cached tokens, but output leaves the thoughts out. */
  private static Usage usage(
      Json counts, String input, String cached, String output, String thoughts) {
    return new Usage(
        Records.without(counts.integer(input), counts.integer(cached)),
        counts.integer(cached),
        OptionalLong.empty(),
        counts.integer(output),
        counts.integer(thoughts),
        Optional.empty(),
        false);
  }

  GeminiUsage plus(GeminiUsage later) {
    return new GeminiUsage(
        total.plus(later.total),
        later.answers > 0 ? later.finish : finish,
        answers + later.answers,
        answerInput + later.answerInput,
        compacted || later.compacted);
  }
}
