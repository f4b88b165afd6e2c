package dev.agentcli.engines.copilot;

import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Machine;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Instructions, skills and subagents. Copilot loads them itself, and has no switch for a single
 * one, so a file that a confined turn must not use takes all of its kind with it.
 */
final class CopilotContext {
  private static final String FOLDERS_VARIABLE = "COPILOT_CUSTOM_INSTRUCTIONS_DIRS";
  private static final List<String> INSTRUCTIONS =
      List.of(
          "AGENTS.md",
          "CLAUDE.md",
          "GEMINI.md",
          ".claude/CLAUDE.md",
          ".claude/rules",
          ".github/copilot-instructions.md",
          ".github/instructions");
  private static final List<String> SKILLS =
      List.of(".github/skills", ".agents/skills", ".claude/skills", ".claude/commands");

  /** Wherever parsers differ on its start or end, this takes the most. */
  private static final Pattern FRONT_MATTER =
      Pattern.compile(
          "(?sdm)\\A[\\p{IsWhite_Space}\\uFEFF]*+---(\\s*+.+?)(?:^---[ \\t]*+\\r?$|\\z)");

  private static final Pattern PLAIN_START =
      Pattern.compile("[ \\t]*+\\R(?:\\s*#.*+\\R|[ \\t]*+\\R)*+[\\w-]++:");

  private static final Pattern UNUSUAL_KEY = Pattern.compile("(?m)^(?:[\"'?*&!{\\[]|<<)");
  private static final Pattern RUNS_CODE =
      Pattern.compile("(?im)^(?:(?:mcp|lsp).?servers|hooks)\\s*:");

  private static final Pattern NAME =
      Pattern.compile("(?m)^name:[ \\t]*+[\"']?(.+?)[\"']?[ \\t]*$");

  private static final String LEADS_OUT = "it leads out of the repository";

  private final Plan plan;
  private final CopilotSettings settings;
  private final Probes probes;

  CopilotContext(Plan plan, CopilotSettings settings) {
    this.plan = plan;
    this.settings = settings;
    probes = plan.probes();
  }

  /** As a file of instructions they are in the system prompt, and so outlast a compaction. */
  void addHostInstructions(Command.Builder command) {
    plan.request()
        .instructions()
        .ifPresent(
            text -> {
              String others = probes.environment().getOrDefault(FOLDERS_VARIABLE, "");
              command
                  // The heading keeps the text's start from being read as front matter.
                  .privateFile("instructions/host.instructions.md", "# Instructions\n\n" + text)
                  .variable(
                      FOLDERS_VARIABLE,
                      (others.isEmpty() ? "" : others + ",") + Command.pathOf("instructions"));
            });
  }

  /** An instruction file that Copilot would read through a link, from outside the repository. */
  Optional<Path> linkedInstructions() {
    return leadingOut(INSTRUCTIONS).stream().findFirst();
  }

  List<Path> linkedSkills() {
    return leadingOut(SKILLS);
  }

  /** Whether a confined turn can have skills. If not, the cause is noted as left out. */
  boolean keepsSkills() {
    List<Path> links = linkedSkills();
    links.forEach(link -> plan.leftOut().add(link, LEADS_OUT + ", so all skills are off"));
    return links.isEmpty();
  }

  /**
   * The names of the subagents that files define, or empty if a confined turn can have no
   * subagents. Then the cause is noted as left out.
   */
  Optional<Set<String>> subagents() {
    Map<Path, String> causes = new LinkedHashMap<>();
    leadingOut(CopilotSettings.AGENTS).forEach(link -> causes.put(link, LEADS_OUT));
    settings
        .disablingHooks()
        .ifPresent(
            file ->
                causes.put(
                    file,
                    "it disables the hook that adds subfolders' instructions and checks subagents"));
    List<Path> folders = new ArrayList<>(settings.inRepository(CopilotSettings.AGENTS));
    folders.add(settings.userFolder().resolve("agents"));
    Set<String> names = new HashSet<>();
    headers(causes.isEmpty() ? folders : List.of(), causes)
        .forEach(
            (file, header) -> {
              if (mayRunCode(header)) {
                causes.put(file, "it may start hooks or servers");
              }
              names.add(PathText.name(file).replaceFirst("(\\.agent)?\\.md$", ""));
              NAME.matcher(header).results().forEach(name -> names.add(name.group(1)));
            });
    causes.forEach((file, why) -> plan.leftOut().add(file, why + ", so all subagents are off"));
    return causes.isEmpty() ? Optional.of(names) : Optional.empty();
  }

  /** The front matter of each Markdown file in these folders. One that is too large is a cause. */
  private Map<Path, String> headers(List<Path> folders, Map<Path, String> causes) {
    Map<Path, String> headers = new LinkedHashMap<>();
    for (Path folder : folders) {
      LeftOut unread = new LeftOut();
      RepositoryText anywhere =
          new RepositoryText(Objects.requireNonNull(folder.getRoot()), probes, unread);
      for (Path file : anywhere.files(folder, ".md")) {
        headers.put(file, frontMatter(anywhere.read(file).orElse("")));
      }
      unread.warning().ifPresent(any -> causes.put(folder, "it is too large to check"));
    }
    return headers;
  }

  /**
   * Whether the YAML has a key that starts programs, or is written so that one could hide in it.
   */
  private static boolean mayRunCode(String header) {
    return !header.isBlank()
        && (!PLAIN_START.matcher(header).lookingAt()
            || UNUSUAL_KEY.matcher(header).find()
            || RUNS_CODE.matcher(header).find());
  }

  /** All between the opening dashes and the closing ones, or "". */
  static String frontMatter(String markdown) {
    Matcher header = FRONT_MATTER.matcher(markdown);
    return header.find() ? header.group(1) : "";
  }

  /** The Markdown files and the folders, at or under these places, that lie outside. */
  private List<Path> leadingOut(List<String> names) {
    List<Path> found = new ArrayList<>();
    Set<Path> entered = new HashSet<>();
    List<Path> met = new ArrayList<>(settings.inRepository(names));
    for (int next = 0; next < met.size(); next++) {
      Path path = met.get(next);
      Machine.Entry entry = probes.machine().entry(path).orElse(null);
      if (entry == null) {
        continue;
      }
      boolean folder = entry.kind() == Machine.Kind.DIRECTORY;
      if (!entry.realPath().startsWith(settings.root())) {
        if (entry.kind() != Machine.Kind.FILE
            || PathText.name(path).toLowerCase(Locale.ROOT).endsWith(".md")) {
          found.add(path);
        }
      } else if (folder && entered.add(entry.realPath())) {
        met.addAll(probes.links(entry.realPath()));
      }
    }
    return found;
  }
}
