package dev.agentcli.engines.claude;

import dev.agentcli.engines.common.plan.Frontmatter;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** The instruction files of a folder, and those that Claude Code must be told to skip. */
final class ClaudeInstructions {
  private static final List<String> NAMES =
      List.of(
          "AGENTS.md", ".claude/AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md");

  private ClaudeInstructions() {}

  /** The folder's instruction files and rules, with their imports. */
  private static List<RepositoryText.Part> read(Path folder, RepositoryText text) {
    return Stream.concat(
            NAMES.stream().map(entryName -> PathText.resolve(folder, entryName)),
            text.files(folder.resolve(".claude/rules"), ".md").stream())
        .flatMap(file -> text.withImports(file).stream())
        .toList();
  }

  /** The same as texts for the model. */
  static List<String> titled(Path folder, RepositoryText text) {
    return read(folder, text).stream()
        .map(part -> RepositoryInstructions.titled(part.file(), part.text()))
        .toList();
  }

  /** For each skill of a subfolder, a text that tells the model what it is for and where it is. */
  static List<String> skills(Path folder, RepositoryText text, Probes probes) {
    Path skills = folder.resolve(".claude/skills");
    List<String> notes = new ArrayList<>();
    for (Path skill : text.holds(skills) ? probes.list(skills) : List.<Path>of()) {
      Path file = skill.resolve("SKILL.md");
      text.read(file)
          .map(Frontmatter::of)
          .filter(read -> !read.value("disable-model-invocation").equals("true"))
          .map(read -> read.header(Set.of("name", "description", "when_to_use")))
          .ifPresent(
              header -> notes.add("To use this skill, read " + PathText.of(file) + "\n" + header));
    }
    return notes;
  }

  /**
   * The patterns for the links and imports of these folders that lead out of the repository, and
   * for what is too large to check.
   */
  static List<String> excludes(List<Path> folders, RepositoryText text, Probes probes) {
    folders.forEach(folder -> read(folder, text));
    List<Path> paths = new ArrayList<>(text.outside());
    paths.addAll(text.tooLarge());
    if (paths.isEmpty()) {
      return List.of();
    }
    // Versions differ in whether they match a link or its target.
    text.outside().forEach(path -> probes.realPath(path).ifPresent(paths::add));
    // A repository must not hide the user's own instructions by naming them.
    List<Path> own = usersOwn(probes);
    return paths.stream()
        .filter(path -> own.stream().noneMatch(file -> file.startsWith(path)))
        .map(ClaudeInstructions::pattern)
        .flatMap(pattern -> Stream.of(pattern, pattern + "/**"))
        .distinct()
        .toList();
  }

  private static List<Path> usersOwn(Probes probes) {
    Path folder = ClaudeSettings.userFolder(probes).toAbsolutePath();
    RepositoryText text =
        new RepositoryText(Objects.requireNonNull(folder.getRoot()), probes, new LeftOut());
    return Stream.concat(
            Stream.of(folder.resolve("CLAUDE.md")),
            text.files(folder.resolve("rules"), ".md").stream())
        .flatMap(file -> text.withImports(file).stream())
        .map(RepositoryText.Part::file)
        .toList();
  }

  /** Claude Code takes a backslash for a separator, so a special character cannot be escaped. */
  static String pattern(Path path) {
    return PathText.exact(path).replace('\\', '/').replaceAll("[\\[\\]{}()!*+@|^$\"]", "?");
  }
}
