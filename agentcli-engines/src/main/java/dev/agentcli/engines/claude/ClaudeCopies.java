package dev.agentcli.engines.claude;

import dev.agentcli.engines.common.plan.Frontmatter;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Private copies of skills, commands, subagents and output styles that are text and nothing else.
 * They have no hooks, servers, tool grants or permission modes, and attach no files.
 */
final class ClaudeCopies {
  private static final Set<String> KEPT =
      Set.of(
          "name",
          "description",
          "when_to_use",
          "argument-hint",
          "arguments",
          "disable-model-invocation",
          "user-invocable",
          "paths",
          "context",
          "agent",
          "model",
          "effort",
          "tools",
          "disallowedTools",
          "disallowed-tools",
          "maxTurns",
          "skills",
          "omitClaudeMd",
          "keep-coding-instructions");

  private static final Set<String> TOOL_LISTS =
      Set.of("tools", "disallowedTools", "disallowed-tools");
  private static final Pattern SHELL = Pattern.compile("\\bBash\\b(\\([^)\\n]*\\))?");

  private final Plan plan;
  private final Command.Builder command;
  private final String target;
  private boolean empty = true;

  /** The copies go into this private folder. */
  ClaudeCopies(Plan plan, Command.Builder command, String target) {
    this.plan = plan;
    this.command = command;
    this.target = target;
  }

  boolean isEmpty() {
    return empty;
  }

  /** Copies what a {@code .claude} folder or a plugin holds, over any of the same name. */
  void add(Path folder, RepositoryText text) {
    Path skills = folder.resolve("skills");
    for (Path skill : text.holds(skills) ? plan.probes().list(skills) : List.<Path>of()) {
      // The folder that Claude Code names to the model is the copy's.
      String note = "The other files of this skill are in " + PathText.of(skill) + "\n\n";
      copy(folder, skill.resolve("SKILL.md"), note, text);
    }
    for (String kind : List.of("commands", "agents", "output-styles")) {
      text.files(PathText.resolve(folder, kind), ".md")
          .forEach(file -> copy(folder, file, "", text));
    }
  }

  /** Copies the subagents that name Claude Code's shell, so that they name the host's. */
  void addAgentsWithShell(Path folder, RepositoryText text) {
    for (Path file : text.files(folder.resolve("agents"), ".md")) {
      if (SHELL.matcher(Frontmatter.of(text.read(file).orElse("")).header(TOOL_LISTS)).find()) {
        copy(folder, file, "", text);
      }
    }
  }

  private void copy(Path folder, Path file, String note, RepositoryText text) {
    Optional<Frontmatter> read = text.read(file).map(Frontmatter::of);
    if (read.isEmpty()) {
      return;
    }
    for (String key : TOOL_LISTS) {
      read.get()
          .entries()
          .computeIfPresent(
              key,
              (any, list) ->
                  new StringBuilder(SHELL.matcher(list).replaceAll(ClaudeHostTools.SHELL)));
    }
    String body =
        read.get()
            .body()
            .replace("${CLAUDE_SKILL_DIR}", PathText.of(file.resolveSibling("")))
            .replace("${CLAUDE_PLUGIN_ROOT}", PathText.of(folder))
            .replace("${CLAUDE_PROJECT_DIR}", PathText.of(plan.request().directory()));
    StringBuilder name = new StringBuilder(target);
    folder.relativize(file).forEach(part -> name.append('/').append(fileName(PathText.name(part))));
    // A body's first line stands in for a missing description.
    String copy = read.get().header(KEPT) + body + (note.isEmpty() ? "" : "\n\n" + note);
    command.privateFile(name.toString(), Mentions.asCode(copy));
    empty = false;
  }

  /** A name that every system can hold. */
  static String fileName(String name) {
    return name.replaceAll("[^\\p{L}\\p{N}_.-]", "-").replaceFirst("^(?![\\p{L}\\p{N}_])", "_");
  }
}
