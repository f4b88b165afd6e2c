package dev.agentcli.engines.gemini;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.engines.acp.AcpDecoder;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A transcript as events. A message is saved again whenever it changes. Those that a compaction
 * took from the model's context stay in the history.
 */
final class GeminiHistory {
  private static final Pattern ADDED =
      Pattern.compile("(?s)\\A\u2060?(<instructions>\\n.*?\\n</instructions>\\n\\n)?");

  private final Map<String, Json> messages = new LinkedHashMap<>();

  /** A compaction saves the messages that it keeps under new ids, and then removes the old ones. */
  private final Set<String> copies = new HashSet<>();

  private boolean copying;

  /** The messages in one line of a transcript. */
  static Stream<Json> messages(Json record) {
    return Stream.concat(Stream.of(record), record.get("$set").list("messages").stream())
        .filter(message -> !message.string("id").isEmpty());
  }

  /** What the user wrote, if this is such a message. */
  static Optional<String> prompt(Json message) {
    return Optional.of(text(message))
        .filter(text -> message.string("type").equals("user"))
        .filter(text -> !text.startsWith("<session_context>") && !text.startsWith("<hook_context>"))
        .map(text -> ADDED.matcher(text).replaceFirst(""))
        .filter(text -> !text.isBlank());
  }

  private static String text(Json message) {
    return message.string("content")
        + message.list("content").stream()
            .filter(part -> !part.isTrue("thought"))
            .map(part -> part.string("text"))
            .collect(Collectors.joining());
  }

  void read(Path file, Probes probes, Report report) {
    boolean damaged = false;
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(probes.machine().open(file, 0), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        Json record = Json.parse(line);
        damaged |= !line.isBlank() && !record.isObject();
        take(record);
      }
    } catch (IOException e) {
      damaged = true;
    }
    if (damaged) {
      report.warning(
          "Part of the transcript " + PathText.of(file) + " cannot be read, and is left out");
    }
  }

  private void take(Json record) {
    for (Json message : messages(record).toList()) {
      String id = message.string("id");
      boolean isNew = !messages.containsKey(id);
      if (isNew && GeminiTranscript.endsCompaction(message)) {
        copying = true;
      } else if (isNew && (copying || copies.contains(id))) {
        copies.add(id);
        continue;
      }
      messages.put(id, message);
    }
    copying &= !record.get("$patch").exists() && !record.get("$set").get("messages").exists();
    if (record.get("$rewindTo").exists()) {
      List.copyOf(messages.keySet()).stream()
          .dropWhile(id -> !id.equals(record.string("$rewindTo")))
          .forEach(messages::remove);
    }
  }

  void report(Report report) {
    List<Json> all = List.copyOf(messages.values());
    for (int i = 0; i < all.size(); i++) {
      Json message = all.get(i);
      boolean isSummary = i + 1 < all.size() && GeminiTranscript.endsCompaction(all.get(i + 1));
      if (GeminiTranscript.endsCompaction(message)) {
        report.compacted();
      } else if (message.string("type").equals("gemini")) {
        response(message, report);
      } else if (!isSummary) {
        prompt(message).ifPresent(text -> report.userMessage(message.string("id"), text));
      }
    }
  }

  private static void response(Json message, Report report) {
    for (Json thought : message.list("thoughts")) {
      report.reasoning((thought.string("subject") + "\n" + thought.string("description")).strip());
    }
    report.message(text(message));
    for (Json saved : message.list("toolCalls")) {
      ToolCall call = GeminiTools.saved(saved);
      Json response =
          saved.list("result").stream()
              .findFirst()
              .orElse(Json.MISSING)
              .get("functionResponse")
              .get("response");
      String told = Records.firstString(response, "output", "error");
      AcpDecoder.ToolEnd end =
          GeminiTools.savedEnd(call, !saved.string("status").equals("success"), told);
      report.toolStarted(call);
      report.toolFinished(
          call.id(), Records.status(end.failed(), end.exitCode()), end.output(), end.exitCode());
    }
  }
}
