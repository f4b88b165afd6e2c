package dev.agentcli.engines.gemini;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Which subagents a level can hold: those that run in Gemini CLI's process, under its policy. */
final class GeminiSubagents {
  private static final List<String> BUILT_IN =
      List.of("generalist", "codebase_investigator", "cli_help");

  private static final int HEAD_BYTES = 1 << 16;

  /** What makes a subagent run elsewhere, or start servers of its own. */
  private static final Pattern OUTSIDE = Pattern.compile("agent_card|mcp_servers|kind:\\W*+remote");

  /** The policy has one set of names for both, so a rule for such a subagent would allow a tool. */
  private static final Pattern TOOL =
      Pattern.compile(
          "(mcp|discovered_tool|tracker)_.*|.*_(plan_mode|background_\\w+|mcp_resources?)|replace|write_file"
              + "|run_shell_command|web_fetch|google_web_search|save_memory|browser_agent");

  private GeminiSubagents() {}

  /**
   * Their names. A definition that the terminal would use and this turn cannot is noted.
   *
   * @param trusted whether Gemini CLI loads the repository's files
   */
  static Set<String> held(Plan plan, GeminiSettings settings, boolean trusted) {
    Probes probes = plan.probes();
    Path directory = plan.request().directory();
    // Gemini CLI loads a repository's subagent only once the user has accepted it.
    Json accepted =
        Json.parse(probes.read(settings.folder().resolve("acknowledgments/agents.json")).orElse(""))
            .get(PathText.of(directory));
    List<Path> users = files(settings.folder(), probes);
    List<Path> repositorys =
        settings.isHome(directory) ? List.of() : files(directory.resolve(".gemini"), probes);
    Set<String> held = new TreeSet<>(BUILT_IN);
    Set<String> barred = new HashSet<>();
    for (Path file : Stream.concat(users.stream(), repositorys.stream()).toList()) {
      boolean isUsers = file.startsWith(settings.folder().resolve("agents"));
      String head =
          GeminiContext.frontMatter(new String(probes.readFrom(file, 0, HEAD_BYTES), UTF_8));
      List<String> names =
          GeminiContext.namesIn(head)
              .filter(name -> isUsers || accepted.get(name).exists())
              .toList();
      if (names.isEmpty()) {
        continue;
      }
      if (OUTSIDE.matcher(head).find() || names.stream().anyMatch(TOOL.asMatchPredicate())) {
        barred.addAll(names);
        plan.leftOut().add(file, "it cannot be held to the level");
      } else if (isUsers || trusted || !settings.checksTrust()) {
        held.addAll(names);
      } else {
        plan.leftOut().add(file, "the repository's configuration is not loaded");
      }
    }
    held.removeAll(barred);
    return held;
  }

  private static List<Path> files(Path folder, Probes probes) {
    return probes.list(folder.resolve("agents")).stream()
        .filter(file -> PathText.name(file).matches("[^_].*\\.md"))
        .toList();
  }
}
