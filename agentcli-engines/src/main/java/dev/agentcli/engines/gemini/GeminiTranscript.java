package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The session's saved transcript, which has what the model was told of each command. */
final class GeminiTranscript {
  /** A line holds a whole message with its tools' results, so it may need a long look back. */
  private static final List<Integer> TAILS = List.of(1 << 17, 1 << 21, 1 << 24);

  private static final String THANKS = "Got it. Thanks for the";

  private final Path folder;
  private final String project;

  GeminiTranscript(Plan plan) {
    folder = GeminiSettings.home(plan.probes()).resolve(".gemini");
    String directory = PathText.of(plan.request().directory());
    project = plan.isWindows() ? directory.toLowerCase(Locale.ROOT) : directory;
  }

  /** Where Gemini CLI keeps what belongs to the directory, if it has ever run there. */
  Optional<Path> projectFolder(Probes probes) {
    String name =
        Json.parse(probes.read(folder.resolve("projects.json")).orElse(""))
            .get("projects")
            .string(project);
    return Optional.of(name)
        .filter(text -> !text.isEmpty())
        .map(text -> PathText.resolve(folder.resolve("tmp"), text));
  }

  /** The files of the directory's sessions, oldest first. */
  List<Path> files(Probes probes) {
    return projectFolder(probes).stream()
        .flatMap(own -> probes.list(own.resolve("chats")).stream())
        .filter(file -> PathText.name(file).matches("session-.*\\.jsonl"))
        .toList();
  }

  /** The session's files. There are none if a recording is played in Gemini CLI's place. */
  List<Path> files(String session, Probes probes) {
    String end = "-" + session.substring(0, Math.min(8, session.length())) + ".jsonl";
    return files(probes).stream().filter(file -> PathText.name(file).endsWith(end)).toList();
  }

  /** Whether this is the reply that Gemini CLI puts after the summary of a compaction. */
  static boolean endsCompaction(Json message) {
    return message.string("type").equals("gemini")
        && !message.get("model").exists()
        && message.list("content").stream()
            .anyMatch(part -> part.string("text").startsWith(THANKS));
  }

  /** An id for the session's last compaction, or "". */
  static String lastCompaction(List<Path> files, Probes probes) {
    return last(
            files,
            THANKS,
            probes,
            record ->
                Stream.concat(Stream.of(record), record.get("$set").list("messages").stream())
                    .filter(GeminiTranscript::endsCompaction)
                    .map(message -> message.string("id"))
                    .findFirst())
        .orElse("");
  }

  /** What the model got from this call, once that is saved. */
  static Optional<String> result(String callId, List<Path> files, Probes probes) {
    return last(
        files,
        callId,
        probes,
        message ->
            message.list("toolCalls").stream()
                .filter(call -> call.string("id").equals(callId))
                .flatMap(call -> call.list("result").stream())
                .map(part -> part.get("functionResponse").get("response").string("output"))
                .findFirst());
  }

  /** The model that gave the last response. */
  static Optional<String> model(List<Path> files, Probes probes) {
    return last(
        files,
        "\"model\":",
        probes,
        message -> Optional.of(message.string("model")).filter(name -> !name.isEmpty()));
  }

  private static Optional<String> last(
      List<Path> files, String mark, Probes probes, Function<Json, Optional<String>> take) {
    for (int bytes : TAILS) {
      for (Path file : files) {
        List<String> lines =
            probes
                .readEnd(file, bytes)
                .orElse("")
                .lines()
                .filter(line -> line.contains(mark))
                .toList();
        for (int i = lines.size() - 1; i >= 0; i--) {
          Optional<String> found = take.apply(Json.parse(lines.get(i)));
          if (found.isPresent()) {
            return found;
          }
        }
      }
    }
    return Optional.empty();
  }
}
