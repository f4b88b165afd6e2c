package dev.agentcli.engines.gemini;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The repository's instruction files and skills. Gemini CLI loads them itself in a folder that it
 * trusts. Where it cannot be allowed to, their text goes ahead of the prompt.
 */
final class GeminiContext {
  private static final Pattern NAME = Pattern.compile("(?m)^[ \\t-]*+name:[ \\t]*+[\"']?([\\w-]+)");
  private static final List<String> SKILL_FOLDERS = List.of(".gemini/skills", ".agents/skills");

  private static final Pattern FRONT_MATTER =
      Pattern.compile("(?s)\\A\\uFEFF?---[ \\t]*\\R(.*?)\\R---");

  private final Plan plan;
  private final Probes probes;
  private final GeminiSettings settings;
  private final List<String> names;

  GeminiContext(Plan plan, GeminiSettings settings) {
    this.plan = plan;
    this.settings = settings;
    probes = plan.probes();
    names =
        Stream.concat(
                GeminiSettings.strings(settings.all(), "context.fileName").stream(),
                Stream.of("GEMINI.md"))
            .map(String::strip)
            .distinct()
            .toList();
  }

  /** A link through which Gemini CLI would load text from outside the repository. */
  Optional<Path> linkLeadingOut() {
    for (Path directory : Locations.roots(plan.request())) {
      RepositoryText text = RepositoryText.around(directory, probes, new LeftOut());
      // Older versions follow an import through any link.
      Stream<Path> nested =
          GeminiEngine.isRecent(plan.installation())
              ? probes.links(directory).stream()
                  .filter(link -> names.stream().anyMatch(PathText.name(link)::equalsIgnoreCase))
              : probes.links(Locations.withinRepository(directory, probes).get(0)).stream();
      Stream.concat(upwards(directory, text), nested).forEach(text::holds);
      skills(directory, text).forEach(text::holds);
      if (!text.outside().isEmpty()) {
        return Optional.of(text.outside().get(0));
      }
    }
    return Optional.empty();
  }

  /** Where instruction files may be, from the repository's root down to the directory. */
  private Stream<Path> upwards(Path directory, RepositoryText text) {
    return Locations.withinRepository(directory, probes).stream()
        .flatMap(folder -> names.stream().flatMap(name -> text.resolve(folder, name).stream()));
  }

  /** The SKILL.md files. Using a skill lets the model read its folder, so that must be inside. */
  private List<Path> skills(Path directory, RepositoryText text) {
    if (!directory.equals(plan.request().directory()) || settings.isHome(directory)) {
      return List.of();
    }
    return SKILL_FOLDERS.stream()
        .map(entryName -> PathText.resolve(directory, entryName))
        .filter(text::holds)
        .flatMap(folder -> Stream.concat(Stream.of(folder), probes.list(folder).stream()))
        .filter(text::holds)
        .flatMap(folder -> probes.list(folder).stream())
        .filter(file -> PathText.name(file).equalsIgnoreCase("SKILL.md"))
        .toList();
  }

  /** The text of the instruction files with their imports, and a list of the skills. */
  String read() {
    Set<String> parts = new LinkedHashSet<>();
    for (Path directory : Locations.roots(plan.request())) {
      RepositoryText text = RepositoryText.around(directory, probes, plan.leftOut());
      Stream<Path> nested =
          names.stream()
              .filter(name -> name.matches("[\\w.-]+"))
              .flatMap(name -> probes.find(directory, name).stream())
              .filter(file -> !isInPackage(directory.relativize(file)));
      for (Path file : Stream.concat(upwards(directory, text), nested).toList()) {
        text.withImports(file)
            .forEach(part -> parts.add(RepositoryInstructions.titled(part.file(), part.text())));
      }
      for (Path file : skills(directory, text)) {
        text.read(file)
            .map(GeminiContext::frontMatter)
            .filter(this::isEnabled)
            .map(head -> "A skill. To use it, read " + PathText.of(file) + ":\n\n" + head)
            .ifPresent(parts::add);
      }
    }
    return String.join("\n\n", parts);
  }

  /** Gemini CLI would load a dependency's file only if the model worked on that dependency. */
  private static boolean isInPackage(Path file) {
    return Locations.upwards(file).stream().anyMatch(folder -> folder.endsWith("node_modules"));
  }

  private boolean isEnabled(String skill) {
    List<String> disabled = GeminiSettings.strings(settings.all(), "skills.disabled");
    return !skill.isEmpty()
        && !GeminiSettings.value(settings.all(), "skills.enabled").equals(Json.of(false))
        && namesIn(skill).noneMatch(name -> disabled.stream().anyMatch(name::equalsIgnoreCase));
  }

  /** The block that describes a skill or a subagent, or "". */
  static String frontMatter(String markdown) {
    Matcher head = FRONT_MATTER.matcher(markdown);
    return head.find() ? head.group(1) : "";
  }

  static Stream<String> namesIn(String frontMatter) {
    return NAME.matcher(frontMatter).results().map(name -> name.group(1));
  }

  /** Notes the text of the user's extensions, which are off. */
  void noteExtensions() {
    probes.list(settings.folder().resolve("extensions")).stream()
        .flatMap(
            extension ->
                Stream.of("GEMINI.md", "skills", "agents")
                    .map(entryName -> PathText.resolve(extension, entryName)))
        .filter(file -> probes.realPath(file).isPresent())
        .forEach(file -> plan.leftOut().add(file, "extensions are off"));
  }
}
