package dev.agentcli.engines.opencode;

import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The repository's configuration, instructions, skills and agents. The switch that keeps its code
 * from running drops these too, so they are found here as OpenCode would find them.
 */
final class OpenCodeContext {
  private static final Pattern FILE = Pattern.compile("\\{file:([^}]+)\\}");
  private static final Pattern ADDRESS = Pattern.compile("https?://.*");

  /** The repository's layers of configuration. An untrusted one has none. */
  final OpenCodeSettings settings;

  /** The file of each of those layers. */
  final List<Path> layerFiles = new ArrayList<>();

  final RepositoryText text;

  private final Plan plan;
  private final Probes probes;
  private final Major major;
  private final OpenCodeSettings user;

  /** From the repository's root down to the directory. */
  private final List<Path> folders;

  private final List<Json> agents = new ArrayList<>();

  OpenCodeContext(Plan plan, OpenCodeSettings user) {
    this.plan = plan;
    this.user = user;
    probes = plan.probes();
    major = Major.of(plan.installation());
    Path directory = plan.request().directory();
    text = RepositoryText.around(directory, probes, plan.leftOut());
    Optional<Path> home = probes.realPath(Locations.home(probes));
    folders =
        plan.request().isUntrusted() ? List.of() : Locations.withinRepository(directory, probes);
    List<Path> own =
        folders.stream()
            .filter(folder -> !home.equals(Optional.of(folder)))
            .map(folder -> folder.resolve(".opencode"))
            .toList();
    List<Json> layers = new ArrayList<>();
    for (Path folder : Stream.concat(folders.stream(), own.stream()).toList()) {
      for (String name : List.of("opencode.json", "opencode.jsonc")) {
        Path file = PathText.resolve(folder, name);
        layer(file)
            .ifPresent(
                layer -> {
                  layers.add(layer);
                  layerFiles.add(file);
                });
      }
    }
    own.forEach(this::addMarkdownAgents);
    settings = new OpenCodeSettings(layers, own);
  }

  private Optional<Json> layer(Path file) {
    Path folder = Objects.requireNonNull(file.getParent());
    // No variable is put in: the repository could have the model told its value.
    Optional<Json> layer =
        text.read(file).map(json -> OpenCodeSettings.parse(PathText.of(file), json, Map.of()));
    if (layer.isEmpty() && text.holds(file) && isFile(file)) {
      throw new RequestRefusedException(
          PathText.of(file) + " is too large to read, so its rules cannot be known");
    }
    new OpenCodeSettings(layer.stream().toList(), List.of())
        .agents()
        .forEach(
            agent ->
                agents.add(
                    Json.object("name", agent.getKey(), "file", file)
                        .with(
                            "definition",
                            agent.getValue().mapStrings(v -> filled(v, folder, text)))));
    return layer;
  }

  private boolean isFile(Path path) {
    return probes.machine().entry(path).filter(at -> at.kind() == Machine.Kind.FILE).isPresent();
  }

  /** A value of the configuration, with the text of each file that it names. */
  static String filled(String value, Path folder, RepositoryText text) {
    return FILE.matcher(value)
        .replaceAll(
            name ->
                Matcher.quoteReplacement(
                    text.resolve(folder, name.group(1)).flatMap(text::read).orElse("").strip()));
  }

  private void addMarkdownAgents(Path own) {
    for (Path folder : List.of(own.resolve("agent"), own.resolve("agents"))) {
      for (Path file : text.files(folder, ".md")) {
        String name = PathText.of(folder.relativize(file)).replace('\\', '/');
        text.read(file)
            .ifPresent(
                markdown ->
                    agents.add(
                        Json.object("name", name.replaceFirst("\\.md$", ""), "file", file)
                            .with("markdown", markdown)));
      }
    }
  }

  /** Each agent's name and file, with its {@code definition} or its {@code markdown}. */
  List<Json> agents() {
    return agents;
  }

  /** The text of the instruction files, and of those that the configuration names. */
  String instructions() {
    Set<Path> files = new LinkedHashSet<>(usualFiles());
    for (String entry : settings.instructions()) {
      if (ADDRESS.matcher(entry).matches()) {
        leaveOutAddress();
      } else {
        files.addAll(matching(entry));
      }
    }
    // OpenCode looks for these in the repository too, and itself loads the user's other entries.
    user.instructions().stream()
        .filter(entry -> !entry.matches("(?s)(https?://|~/|/|\\w:).*"))
        .forEach(entry -> files.addAll(matching(entry)));
    return files.stream()
        .flatMap(
            file ->
                text.read(file).filter(found -> !found.isBlank()).stream()
                    .map(found -> RepositoryInstructions.titled(file, found)))
        .collect(Collectors.joining("\n\n"));
  }

  private List<Path> usualFiles() {
    if (major == Major.V2) {
      return folders.stream().map(folder -> folder.resolve("AGENTS.md")).toList();
    }
    // Version 1 keeps to the first name that it finds.
    return Stream.of("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
        .filter(name -> !name.equals("CLAUDE.md") || takesClaudes("PROMPT"))
        .map(
            name ->
                folders.stream().map(at -> PathText.resolve(at, name)).filter(text::holds).toList())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  /** Version 2 also takes those above the repository, up to the home. They are the user's. */
  List<Path> instructionsAbove() {
    Path directory = plan.request().directory();
    Optional<Path> home = probes.realPath(Locations.home(probes)).filter(directory::startsWith);
    if (major == Major.V1 || folders.isEmpty() || home.isEmpty()) {
      return List.of();
    }
    return Locations.upwards(directory).stream()
        .filter(folder -> folder.startsWith(home.get()) && !folders.contains(folder))
        .map(folder -> folder.resolve("AGENTS.md"))
        .filter(file -> probes.realPath(file).isPresent())
        .toList();
  }

  private List<Path> matching(String glob) {
    return folders.stream()
        .flatMap(folder -> Globs.find(folder, glob, text, plan).stream())
        .toList();
  }

  private void leaveOutAddress() {
    plan.leftOut()
        .add(
            plan.request().directory().resolve("opencode.json"),
            "the instructions and skills that it names by an address");
  }

  /** The repository's folders of skills that OpenCode can be left to search. */
  List<Path> skills() {
    List<Path> sources = new ArrayList<>();
    folders.forEach(folder -> sources.addAll(otherToolsSkills(folder)));
    settings.folders().forEach(folder -> sources.addAll(ownSkills(folder)));
    for (String entry : settings.skills()) {
      if (ADDRESS.matcher(entry).matches()) {
        leaveOutAddress();
      } else {
        text.resolve(plan.request().directory(), entry).ifPresent(sources::add);
      }
    }
    return sources.stream().filter(text::holds).flatMap(this::searchable).distinct().toList();
  }

  /** OpenCode follows every link as it searches, so only a folder with harmless ones will do. */
  private Stream<Path> searchable(Path source) {
    List<Path> skills =
        text.files(source, "SKILL.md").stream()
            .map(file -> Objects.requireNonNull(file.getParent()))
            .toList();
    if (isHarmless(source)
        && skills.stream().allMatch(skill -> text.read(skill.resolve("SKILL.md")).isPresent())) {
      return Stream.of(source);
    }
    List<Path> kept = new ArrayList<>();
    for (Path skill : skills) {
      if (!isHarmless(skill)) {
        plan.leftOut().add(skill, "it has a link to a folder, or out of the repository");
      } else if (text.read(skill.resolve("SKILL.md")).isPresent()) {
        kept.add(skill);
      }
    }
    return kept.stream();
  }

  private boolean isHarmless(Path folder) {
    return probes.links(probes.realPath(folder).orElse(folder)).stream()
        .allMatch(link -> text.holds(link) && isFile(link));
  }

  /** The user's folders of skills that version 1 finds only together with the repository's. */
  List<Path> usersOtherSkills() {
    return otherToolsSkills(Locations.home(probes)).stream()
        .filter(folder -> probes.realPath(folder).isPresent())
        .toList();
  }

  /** All of the user's folders of skills, whose files the model may read. */
  List<Path> usersSkills() {
    return Stream.of(
            usersOtherSkills().stream(),
            user.folders().stream().flatMap(folder -> ownSkills(folder).stream()),
            user.skills().stream()
                .filter(entry -> !ADDRESS.matcher(entry).matches())
                .flatMap(entry -> text.resolve(plan.request().directory(), entry).stream()))
        .flatMap(some -> some)
        .toList();
  }

  private static List<Path> ownSkills(Path folder) {
    return List.of(folder.resolve("skill"), folder.resolve("skills"));
  }

  private List<Path> otherToolsSkills(Path folder) {
    if (major == Major.V1 && isSet("OPENCODE_DISABLE_EXTERNAL_SKILLS")) {
      return List.of();
    }
    return Stream.of(".claude", ".agents")
        .filter(name -> !name.equals(".claude") || takesClaudes("SKILLS"))
        .map(name -> PathText.resolve(folder, name).resolve("skills"))
        .toList();
  }

  private boolean takesClaudes(String what) {
    return !isSet("OPENCODE_DISABLE_CLAUDE_CODE") && !isSet("OPENCODE_DISABLE_CLAUDE_CODE_" + what);
  }

  private boolean isSet(String variable) {
    return probes.environment().getOrDefault(variable, "").matches("(?i)1|true");
  }
}
