package dev.agentcli.engines.gemini;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A directory's past sessions, from their transcripts. Gemini CLI's own list would call a model.
 */
final class GeminiSessions {
  /** The first prompt follows the project's instructions, which may be long. */
  private static final List<Integer> HEADS = List.of(1 << 14, 1 << 18, 1 << 24);

  private static final int TAIL = 1 << 12;
  private static final int TITLE = 200;

  private final Probes probes;
  private final GeminiTranscript transcript;
  private final String session;

  GeminiSessions(Plan plan) {
    probes = plan.probes();
    transcript = new GeminiTranscript(plan);
    session = plan.request().session().map(Session::id).orElse("");
  }

  /** Each start of Gemini CLI leaves a file with no prompt, which is no session. */
  Verdict list(Report report) {
    Set<String> listed = new HashSet<>();
    for (Path file : transcript.files(probes)) {
      Optional<String> prompt = firstPrompt(file);
      String id = prompt.isPresent() ? id(file) : "";
      Optional<Machine.Entry> entry = probes.machine().entry(file);
      if (!id.isEmpty() && entry.isPresent() && listed.add(id)) {
        String title = summary(file).or(() -> prompt).orElse("").strip().replaceAll("\\s+", " ");
        int end =
            title.offsetByCodePoints(0, Math.min(TITLE, title.codePointCount(0, title.length())));
        report.listSession(id, title.substring(0, end), entry.get().modified());
      }
    }
    return Verdict.completed("");
  }

  private String id(Path file) {
    return head(file, TAIL)
        .lines()
        .findFirst()
        .map(Json::parse)
        .orElse(Json.MISSING)
        .string("sessionId");
  }

  private String head(Path file, int bytes) {
    return new String(probes.readFrom(file, 0, bytes), UTF_8);
  }

  private Optional<String> firstPrompt(Path file) {
    for (int bytes : HEADS) {
      byte[] head = probes.readFrom(file, 0, bytes);
      Optional<String> prompt =
          new String(head, UTF_8)
              .lines()
              .flatMap(line -> GeminiHistory.messages(Json.parse(line)))
              .flatMap(message -> GeminiHistory.prompt(message).stream())
              .findFirst();
      if (prompt.isPresent() || head.length < bytes) {
        return prompt;
      }
    }
    return Optional.empty();
  }

  private Optional<String> summary(Path file) {
    return probes
        .readEnd(file, TAIL)
        .orElse("")
        .lines()
        .filter(line -> line.contains("\"summary\""))
        .map(line -> Json.parse(line).get("$set").string("summary"))
        .filter(text -> !text.isBlank())
        .reduce((earlier, later) -> later);
  }

  /** A file's name has only the start of the id. One whose first line is damaged may be ours. */
  private List<Path> files(boolean surely) {
    return transcript.files(session, probes).stream()
        .filter(file -> id(file).equals(session) || (!surely && id(file).isEmpty()))
        .toList();
  }

  Verdict history(Report report) {
    List<Path> files = files(false);
    GeminiHistory history = new GeminiHistory();
    files.forEach(file -> history.read(file, probes, report));
    history.report(report);
    return verdict(files);
  }

  Verdict delete() {
    List<Path> files = files(true);
    if (!files.isEmpty() && session.matches("\\p{XDigit}{8}-[\\p{XDigit}-]+")) {
      Path project = transcript.projectFolder(probes).orElseThrow();
      Stream.of("%s", "chats/%s", "tool-outputs/session-%s", "logs/session-%s.jsonl")
          .map(name -> PathText.resolve(project, name.replace("%s", session)))
          .filter(path -> probes.realPath(path).isPresent())
          .forEach(probes::delete);
    }
    files.forEach(probes::delete);
    return verdict(files);
  }

  private static Verdict verdict(List<Path> files) {
    return files.isEmpty() ? new Verdict.Failed(GeminiFailures.NO_SESSION) : Verdict.completed("");
  }
}
