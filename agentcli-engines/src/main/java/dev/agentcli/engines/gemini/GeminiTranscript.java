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

/** The session's saved transcript, which has what the model was told of each command. */
final class GeminiTranscript {
  /** A line holds a whole message with its tools' results, so it may need a long look back. */
  private static final List<Integer> TAILS = List.of(1 << 17, 1 << 21, 1 << 24);

  private final Path folder;
  private final String project;

  GeminiTranscript(Plan plan, GeminiSettings settings) {
    folder = settings.folder();
    String directory = PathText.of(plan.request().directory());
    project = plan.isWindows() ? directory.toLowerCase(Locale.ROOT) : directory;
  }

  /** The session's files. There are none if a recording is played in Gemini CLI's place. */
  List<Path> files(String session, Probes probes) {
    String name =
        Json.parse(probes.read(folder.resolve("projects.json")).orElse(""))
            .get("projects")
            .string(project);
    String end = "-" + session.substring(0, Math.min(8, session.length())) + ".jsonl";
    return probes.list(PathText.resolve(folder.resolve("tmp"), name).resolve("chats")).stream()
        .filter(file -> PathText.name(file).endsWith(end))
        .toList();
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
