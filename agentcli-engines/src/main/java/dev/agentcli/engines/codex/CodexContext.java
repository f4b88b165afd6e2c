package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A confined thread's instruction files and skills. Codex loads them itself, unless one leads out
 * of the repository or the folder has to stay untrusted.
 */
final class CodexContext {
  private static final List<String> NAMES = List.of("AGENTS.override.md", "AGENTS.md");
  private static final int DEFAULT_LIMIT = 32 << 10;

  private final Plan plan;
  private final CodexSettings settings;
  private final Path root;
  private final RepositoryText repository;

  CodexContext(Plan plan, CodexSettings settings) {
    this.plan = plan;
    this.settings = settings;
    root = projectRoot();
    repository = new RepositoryText(root, plan.probes(), plan.leftOut());
  }

  private Path projectRoot() {
    Json named = settings.withoutRepository().get("project_root_markers");
    List<String> markers = named.exists() ? Records.strings(named.list()) : List.of(".git");
    Path directory = plan.request().directory();
    return Locations.upwards(directory).stream()
        .filter(folder -> markers.stream().anyMatch(marker -> exists(folder, marker)))
        .findFirst()
        .orElse(directory);
  }

  private boolean exists(Path folder, String name) {
    return plan.probes().realPath(PathText.resolve(folder, name)).isPresent();
  }

  /**
   * The text of the instruction files, where Codex must not read them itself.
   *
   * @param loaded whether Codex would read them
   */
  Optional<String> inPlaceOfFiles(boolean loaded) {
    List<Path> files = files();
    if (loaded && repository.outside().isEmpty()) {
      return Optional.empty();
    }
    Json configured = settings.get("project_doc_max_bytes");
    long room = Json.object("max", configured).integer("max").orElse(DEFAULT_LIMIT);
    List<String> parts = new ArrayList<>();
    for (Path file : files) {
      String text = repository.read(file).orElse("");
      int kept = (int) Math.max(0, Math.min(room, text.codePointCount(0, text.length())));
      room -= kept;
      if (kept > 0) {
        parts.add(
            RepositoryInstructions.titled(
                file, text.substring(0, text.offsetByCodePoints(0, kept))));
      }
    }
    return Optional.of(String.join("\n\n", parts));
  }

  /** In each folder from the root down, the first file that has one of the names. */
  private List<Path> files() {
    List<String> names = new ArrayList<>(NAMES);
    names.addAll(Records.strings(settings.get("project_doc_fallback_filenames").list()));
    return Locations.upwards(plan.request().directory()).stream()
        .filter(folder -> folder.startsWith(root))
        .sorted()
        .flatMap(
            folder ->
                names.stream()
                    .map(name -> PathText.resolve(folder, name))
                    .filter(this::mayBeFile)
                    .filter(repository::holds)
                    .limit(1))
        .toList();
  }

  private boolean mayBeFile(Path path) {
    return plan.probes()
        .machine()
        .entry(path)
        .filter(entry -> entry.kind() != Machine.Kind.DIRECTORY)
        .isPresent();
  }

  /** The switches for skills. A repository's load without trust, and "$name" pulls one in. */
  List<Json> skillsOff(Json listed) {
    return listed.list("data").stream()
        .flatMap(folder -> folder.list("skills").stream())
        .filter(skill -> plan.request().isUntrusted() || leadsOut(skill))
        .map(skill -> Json.object("path", skill.get("path"), "enabled", false))
        .toList();
  }

  /** The folders of the skills that stay on. */
  List<Path> skillFolders(Json listed) {
    return listed.list("data").stream()
        .flatMap(folder -> folder.list("skills").stream())
        .filter(
            skill -> !plan.request().isUntrusted() && !skill.isFalse("enabled") && !leadsOut(skill))
        .map(skill -> PathText.parse(skill.string("path")).resolveSibling(""))
        // A lone file linked into the home must not open the home.
        .filter(folder -> !CodexSettings.home(plan.probes()).startsWith(folder))
        .distinct()
        .toList();
  }

  private boolean leadsOut(Json skill) {
    return skill.string("scope").equals("repo")
        && !repository.holds(PathText.parse(skill.string("path")));
  }
}
