package dev.agentcli.engines.claude;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One session's file, as the rows of its conversation. */
final class ClaudeTranscript {
  private static final int MAX_MIB = 256;
  private static final int PIECE_BYTES = 1 << 20;
  private static final Pattern OF_CLI =
      Pattern.compile("<local-command-|<task-notification|<bash-std|\\[Request interrupted");
  private static final Pattern COMMAND = Pattern.compile("<command-name>([^<]*)");
  private static final Pattern ARGUMENTS = Pattern.compile("(?s)<command-args>(.*)</command-args>");

  private final Path file;
  private final List<Json> rows = new ArrayList<>();
  private final Map<String, Integer> positions = new HashMap<>();
  private int damaged;

  ClaudeTranscript(Path file, Probes probes) {
    this.file = file;
    long size = probes.machine().entry(file).map(Machine.Entry::size).orElse(0L);
    if (size > (long) MAX_MIB << 20) {
      throw new RequestRefusedException(PathText.of(file) + " is larger than " + MAX_MIB + " MiB");
    }
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (long offset = 0; offset < size; offset += PIECE_BYTES) {
      byte[] piece = probes.readFrom(file, offset, PIECE_BYTES);
      int start = 0;
      for (int at = 0; at < piece.length; at++) {
        if (piece[at] == '\n') {
          line.write(piece, start, at - start);
          add(line.toString(UTF_8));
          line.reset();
          start = at + 1;
        }
      }
      line.write(piece, start, piece.length - start);
    }
    add(line.toString(UTF_8));
  }

  private void add(String line) {
    Json row = Json.parse(line);
    if (!row.isObject() && !line.isBlank()) {
      damaged++;
    }
    String id = row.string("uuid");
    if (id.isEmpty() || row.isTrue("isSidechain") || positions.containsKey(id)) {
      return;
    }
    if (prompt(row).isPresent() && row.get("parentUuid").exists()) {
      dropRewound(row.string("parentUuid"));
    }
    positions.put(id, rows.size());
    rows.add(row);
  }

  /** A prompt that follows an earlier row takes the place of the turns since that row. */
  private void dropRewound(String parent) {
    int next = parent.isEmpty() ? 0 : positions.getOrDefault(parent, rows.size() - 1) + 1;
    while (next < rows.size() && prompt(rows.get(next)).isEmpty()) {
      next++;
    }
    List<Json> rewound = rows.subList(next, rows.size());
    rewound.forEach(row -> positions.remove(row.string("uuid")));
    rewound.clear();
  }

  /** What the user typed, if the row is a message of theirs. */
  static Optional<String> prompt(Json row) {
    Json attachment = row.get("attachment");
    if (attachment.string("type").equals("queued_command")) {
      return Optional.of(Records.text(attachment.get("prompt")))
          .filter(
              any ->
                  attachment.string("commandMode").equals("prompt")
                      && !attachment.isTrue("isMeta"));
    }
    String text = Records.text(row.get("message").get("content"));
    if (!row.string("type").equals("user")
        || row.isTrue("isMeta")
        || row.isTrue("isCompactSummary")
        || row.get("toolUseResult").exists()
        || text.isBlank()
        || OF_CLI.matcher(text).lookingAt()) {
      return Optional.empty();
    }
    Matcher command = COMMAND.matcher(text);
    Matcher arguments = ARGUMENTS.matcher(text);
    return Optional.of(
        text.startsWith("<command-") && command.find()
            ? (command.group(1) + " " + (arguments.find() ? arguments.group(1) : "")).strip()
            : text);
  }

  void report(Path directory, Report report) {
    ClaudeTools tools = new ClaudeTools(directory);
    for (Json row : rows) {
      prompt(row).ifPresent(text -> report.userMessage(row.string("uuid"), text));
      if (isCompaction(row)) {
        report.compacted();
      }
      Json message = row.get("message");
      boolean ofModel =
          row.string("type").equals("assistant") && !message.string("model").equals("<synthetic>");
      for (Json block : message.list("content")) {
        switch (block.string("type")) {
          case "text" -> report.message(ofModel ? block.string("text") : "");
          case "thinking" -> report.reasoning(block.string("thinking"));
          case "tool_use" -> tools.started(block, report);
          case "tool_result" -> tools.finished(block, row.get("toolUseResult"), report);
          default -> {}
        }
      }
    }
    if (damaged > 0) {
      report.warning(
          "%s is damaged: %d of its lines could not be read".formatted(PathText.of(file), damaged));
    }
  }

  /** The files that tools have read or changed. */
  Stream<String> files() {
    return rows.stream()
        .map(row -> row.get("toolUseResult"))
        .flatMap(
            result -> Stream.of(result.string("filePath"), result.get("file").string("filePath")))
        .filter(path -> !path.isEmpty());
  }

  private static boolean isCompaction(Json row) {
    return row.string("subtype").equals("compact_boundary");
  }

  /** The rows before this message of the user's, as a transcript; empty if there is no such one. */
  Optional<String> before(String messageId) {
    return Optional.ofNullable(positions.get(messageId))
        .filter(at -> prompt(rows.get(at)).isPresent())
        .map(
            at -> rows.subList(0, at).stream().map(row -> row + "\n").collect(Collectors.joining()))
        .map(text -> text.contains("\"message\":") ? text : "");
  }
}
