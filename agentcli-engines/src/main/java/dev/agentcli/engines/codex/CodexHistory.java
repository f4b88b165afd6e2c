package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** A saved thread's turns, as events. */
final class CodexHistory {
  private static final int CHUNK = 1 << 20;
  private static final Pattern INSTRUCTIONS =
      Pattern.compile("\\A<instructions>\n.*?\n</instructions>\n\n", Pattern.DOTALL);

  private CodexHistory() {}

  static void report(Json turn, Out out) {
    // Codex forks only before a turn, so the message that began one has the turn's id.
    boolean first = true;
    for (Json item : turn.list("items")) {
      switch (item.string("type")) {
        case "userMessage" -> {
          out.userMessage(
              (first ? turn : item).string("id"),
              withoutInstructions(Records.text(item.get("content"))));
          first = false;
        }
        case "agentMessage" -> out.message(item.string("text"));
        case "reasoning" -> out.reasoning(reasoning(item));
        case "contextCompaction" -> out.compacted();
        default -> {
          if (!CodexTools.report(item, true, true, out)) {
            out.unknown();
          }
        }
      }
    }
  }

  static String reasoning(Json item) {
    return String.join(
        "\n", Records.strings(item.list(item.list("summary").isEmpty() ? "content" : "summary")));
  }

  static String withoutInstructions(String prompt) {
    return INSTRUCTIONS.matcher(prompt).replaceFirst("");
  }

  /** Codex skips a line of a transcript that it cannot read, and does not say so. */
  static boolean isDamaged(String transcript, Probes probes) {
    if (!transcript.endsWith(".jsonl")) {
      return false;
    }
    Path file = PathText.parse(transcript);
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    long at = 0;
    for (byte[] chunk = probes.readFrom(file, at, CHUNK);
        chunk.length > 0;
        chunk = probes.readFrom(file, at, CHUNK)) {
      at += chunk.length;
      int start = 0;
      for (int i = 0; i < chunk.length; i++) {
        if (chunk[i] == '\n') {
          line.write(chunk, start, i - start);
          start = i + 1;
          if (isBroken(line)) {
            return true;
          }
          line.reset();
        }
      }
      line.write(chunk, start, chunk.length - start);
    }
    return isBroken(line);
  }

  private static boolean isBroken(ByteArrayOutputStream line) {
    return line.size() > 1 && !Json.parse(line.toByteArray(), 0, line.size()).isObject();
  }
}
