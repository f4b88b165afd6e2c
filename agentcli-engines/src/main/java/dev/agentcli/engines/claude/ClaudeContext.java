package dev.agentcli.engines.claude;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Frontmatter;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a confined turn knows. Claude Code loads the user's text and the instruction files itself.
 * The skills, commands and subagents of the repository and of plugins come as {@link ClaudeCopies}.
 */
final class ClaudeContext {
  private static final String PROJECT = "project";

  private final Plan plan;
  private final Probes probes;
  private final ClaudeSettings settings;
  private final Command.Builder command;
  private final Path userFolder;
  private final boolean loadsProject;
  private final LeftOut leftOut = new LeftOut();
  private final List<String> excludes = new ArrayList<>();
  private final Set<Path> readable = new LinkedHashSet<>();
  private final List<String> denyRules = new ArrayList<>();
  private final Map<String, Boolean> pluginsOff = new TreeMap<>();
  private final List<String> instructions = new ArrayList<>();

  /** Gathers it all, and adds its files and flags to the command. */
  ClaudeContext(Plan plan, ClaudeSettings settings, Command.Builder command) {
    this.plan = plan;
    this.settings = settings;
    this.command = command;
    probes = plan.probes();
    userFolder = ClaudeSettings.userFolder(probes);
    boolean trusted = !plan.request().isUntrusted();
    loadsProject =
        trusted
            && ClaudeVersion.PROJECT_ROOT.isIn(plan.installation())
            && !settings.mayImportFromOutside();
    command.arguments("--setting-sources=" + (loadsProject ? "user,project,local" : "user"));
    excludes.addAll(settings.joined("claudeMdExcludes"));
    Map<String, Path> plugins = plugins();
    leaveOutUserAgents();
    if (trusted) {
      allowUserSkills();
      plugins.forEach(this::copyPlugin);
      copyProject();
      addInstructions();
    } else {
      // Old versions load the rules of subfolders whatever the sources.
      Locations.roots(plan.request())
          .forEach(root -> excludes.add(ClaudeInstructions.pattern(root) + "/**/.claude/rules/**"));
    }
  }

  /** Turns every plugin off, and gives the folders of those that were on by their names. */
  private Map<String, Path> plugins() {
    Map<String, Json> enabled = settings.merged("enabledPlugins");
    Json installed =
        Json.parse(probes.read(userFolder.resolve("plugins/installed_plugins.json")).orElse(""))
            .get("plugins");
    Map<String, Path> folders = new LinkedHashMap<>();
    for (Path folder : probes.list(userFolder.resolve("skills"))) {
      probes
          .read(folder.resolve(".claude-plugin/plugin.json"))
          .map(manifest -> Json.parse(manifest).string("name"))
          .map(name -> name.isEmpty() ? PathText.name(folder) : name)
          .ifPresent(name -> folders.put(name + "@skills-dir", folder));
    }
    for (String id : enabled.keySet()) {
      installed.list(id).stream()
          .map(install -> install.string("installPath"))
          .filter(path -> !path.isEmpty())
          .findFirst()
          .ifPresent(path -> folders.put(id, PathText.parse(path)));
    }
    // Claude Code's own plugins are its features, such as reading AGENTS.md.
    enabled.keySet().stream()
        .filter(id -> !id.endsWith("@builtin"))
        .forEach(id -> pluginsOff.put(id, false));
    folders.keySet().forEach(id -> pluginsOff.put(id, false));
    folders.keySet().removeIf(id -> Json.of(false).equals(enabled.get(id)));
    return folders;
  }

  private void copyPlugin(String id, Path folder) {
    String target = "plugins/" + ClaudeCopies.fileName(id.split("@", -1)[0]);
    ClaudeCopies copies = new ClaudeCopies(plan, command, target);
    probes.realPath(folder).ifPresent(real -> copies.add(real, usersText(leftOut)));
    if (!copies.isEmpty()) {
      command.arguments("--plugin-dir=" + Command.pathOf(target));
      allowReading(folder);
    }
  }

  private void copyProject() {
    ClaudeCopies copies =
        new ClaudeCopies(plan, command, loadsProject ? PROJECT + "/.claude" : PROJECT);
    Path directory = plan.request().directory();
    RepositoryText own = RepositoryText.around(directory, probes, leftOut);
    if (loadsProject) {
      copies.addAgentsWithShell(userFolder, usersText(new LeftOut()));
    }
    for (Path extra : plan.request().extraDirectories()) {
      copies.add(extra.resolve(".claude"), RepositoryText.around(extra, probes, leftOut));
    }
    for (Path folder : Locations.withinRepository(directory, probes)) {
      Path configuration = folder.resolve(".claude");
      if (!configuration.equals(userFolder) && own.holds(configuration)) {
        copies.add(configuration, own);
        if (!folder.equals(directory) && own.holds(configuration.resolve("skills"))) {
          allowReading(configuration.resolve("skills"));
        }
      }
    }
    if (loadsProject) {
      command
          .privateFile(PROJECT + "/.claude/settings.json", "{}")
          .arguments("--project-config-root=" + Command.pathOf(PROJECT));
    } else if (!copies.isEmpty()) {
      command.arguments("--plugin-dir=" + Command.pathOf(PROJECT));
    }
  }

  private void addInstructions() {
    Path directory = plan.request().directory();
    List<Path> inside = Locations.withinRepository(directory, probes);
    RepositoryText repository = RepositoryText.around(directory, probes, leftOut);
    if (loadsProject) {
      excludes.addAll(ClaudeInstructions.excludes(inside, repository, probes));
      return;
    }
    RepositoryText above = usersText(leftOut);
    for (Path folder : Locations.upwards(directory).stream().sorted().toList()) {
      if (!folder.resolve(".claude").equals(userFolder)) {
        instructions.addAll(
            ClaudeInstructions.titled(folder, inside.contains(folder) ? repository : above));
      }
    }
  }

  /** A skill's other files are read with the file tools. */
  private void allowUserSkills() {
    Path skills = userFolder.resolve("skills");
    for (Path skill : probes.list(skills)) {
      allowReading(skills);
      probes.realPath(skill).filter(real -> !real.equals(skill)).ifPresent(this::allowReading);
    }
  }

  private void allowReading(Path folder) {
    probes.realPath(folder).ifPresent(real -> readable.addAll(List.of(folder, real)));
  }

  /** Claude Code makes folders in the repository for these, with no tool call. */
  private void leaveOutUserAgents() {
    RepositoryText text = usersText(new LeftOut());
    for (Path file : text.files(userFolder.resolve("agents"), ".md")) {
      Frontmatter agent = Frontmatter.of(text.read(file).orElse(""));
      if (!agent.value("isolation").isEmpty() || agent.value("memory").matches("project|local")) {
        denyRules.add("Agent(" + agent.value("name") + ")");
        leftOut.add(file, "its memory or isolation would change the repository");
      }
    }
  }

  /** The user's own links may lead anywhere. */
  private RepositoryText usersText(LeftOut leftOut) {
    return new RepositoryText(
        Objects.requireNonNull(userFolder.toAbsolutePath().getRoot()), probes, leftOut);
  }

  /** Whether Claude Code loads the repository's instruction files itself. */
  boolean loadsProject() {
    return loadsProject;
  }

  /** The instruction files that it does not load, for the system prompt. */
  String instructions() {
    return String.join("\n\n", instructions);
  }

  /** The protocol warns of these, together with those that the turn meets. */
  LeftOut leftOut() {
    return leftOut;
  }

  List<String> excludes() {
    return excludes;
  }

  /** The folders of skills, outside the directories. */
  List<Path> readable() {
    return List.copyOf(readable);
  }

  List<String> denyRules() {
    return denyRules;
  }

  Map<String, Boolean> pluginsOff() {
    return pluginsOff;
  }
}
