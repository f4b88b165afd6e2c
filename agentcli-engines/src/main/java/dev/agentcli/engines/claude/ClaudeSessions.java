package dev.agentcli.engines.claude;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.Uuids;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Report;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The past sessions, as the files that Claude Code keeps in a folder for each directory. */
final class ClaudeSessions {
  private static final String SUFFIX = ".jsonl";
  private static final int END_BYTES = 16 << 10;
  private static final int LONG_HEAD_BYTES = 512 << 10;
  private static final int TITLE_LENGTH = 200;

  /** A longer name is cut, and ends in a hash. */
  private static final int WHOLE_NAME_LENGTH = 143;

  private final Request request;
  private final Probes probes;
  private final Path home;

  ClaudeSessions(Plan plan) {
    request = plan.request();
    probes = plan.probes();
    home = ClaudeSettings.userFolder(probes);
  }

  Verdict list(Report report) {
    folders().flatMap(folder -> probes.list(folder).stream()).forEach(file -> list(file, report));
    return Verdict.completed("");
  }

  private Stream<Path> folders() {
    String name =
        PathText.of(request.directory())
            .replaceAll("[^a-zA-Z0-9\\x{10000}-\\x{10FFFF}]", "-")
            .replaceAll("[^\\w-]", "--");
    return name.length() <= WHOLE_NAME_LENGTH
        ? Stream.of(PathText.resolve(home.resolve("projects"), name))
        : probes.list(home.resolve("projects")).stream()
            .filter(folder -> PathText.name(folder).startsWith(name.substring(0, 120)));
  }

  private void list(Path file, Report report) {
    String name = PathText.name(file);
    String id = name.substring(0, Math.max(0, name.length() - SUFFIX.length()));
    Optional<Machine.Entry> entry = probes.machine().entry(file);
    if (!name.endsWith(SUFFIX) || !Uuids.isUuid(id) || entry.isEmpty()) {
      return;
    }
    long size = entry.get().size();
    String head = text(file, 0, END_BYTES);
    String tail = size <= END_BYTES ? head : text(file, size - END_BYTES, END_BYTES);
    Json first =
        firstPrompt(head)
            .or(
                () ->
                    size <= END_BYTES
                        ? Optional.empty()
                        : firstPrompt(text(file, 0, LONG_HEAD_BYTES)))
            .orElse(Json.MISSING);
    // Directories whose names differ only in punctuation share a folder.
    if (!first.string("cwd").isEmpty()
        && !first.string("cwd").equals(PathText.of(request.directory()))) {
      return;
    }
    Stream.of("customTitle", "aiTitle", "summary")
        .flatMap(field -> last(field, tail).or(() -> last(field, head)).stream())
        .findFirst()
        .or(() -> ClaudeTranscript.prompt(first))
        .or(() -> last("lastPrompt", tail))
        .map(
            title ->
                title
                    .codePoints()
                    .limit(TITLE_LENGTH)
                    .collect(
                        StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append))
        .ifPresent(
            title ->
                report.listSession(
                    id, title.toString().replaceAll("\\s+", " ").strip(), entry.get().modified()));
  }

  private String text(Path file, long offset, int bytes) {
    return new String(probes.readFrom(file, offset, bytes), UTF_8);
  }

  private static Optional<Json> firstPrompt(String text) {
    return text.lines()
        .filter(line -> line.contains("\"user\""))
        .map(Json::parse)
        .filter(row -> ClaudeTranscript.prompt(row).isPresent())
        .findFirst();
  }

  /** The field of the last row that has it. */
  private static Optional<String> last(String field, String text) {
    int at = text.lastIndexOf('"' + field + "\":");
    if (at < 0) {
      return Optional.empty();
    }
    int end = text.indexOf('\n', at);
    String line = text.substring(text.lastIndexOf('\n', at) + 1, end < 0 ? text.length() : end);
    return Optional.of(Json.parse(line).string(field)).filter(value -> !value.isBlank());
  }

  /** Claude Code resumes a session from any directory. */
  Optional<Path> transcript() {
    String id = request.session().orElseThrow().id();
    return Stream.concat(folders(), probes.list(home.resolve("projects")).stream())
        .filter(any -> Uuids.isUuid(id))
        .map(folder -> PathText.resolve(folder, id + SUFFIX))
        .filter(file -> probes.realPath(file).isPresent())
        .findFirst();
  }

  Verdict history(Report report) {
    Optional<Path> file = transcript();
    file.ifPresent(
        found -> new ClaudeTranscript(found, probes).report(request.directory(), report));
    return verdict(file);
  }

  Verdict delete() {
    Optional<Path> file = transcript();
    if (file.isPresent()) {
      String id = request.session().orElseThrow().id();
      // Its subagents and long results, and the copies of the files that it changed.
      List.of(
              file.get().resolveSibling(PathText.parse(id)),
              PathText.resolve(home.resolve("file-history"), id),
              file.get())
          .forEach(probes::delete);
    }
    return verdict(file);
  }

  private static Verdict verdict(Optional<Path> file) {
    return file.isPresent() ? Verdict.completed("") : new Verdict.Failed(notFound());
  }

  static Failure notFound() {
    return Failure.of(Failure.Kind.SESSION_NOT_FOUND, "Claude Code has no such session");
  }
}
