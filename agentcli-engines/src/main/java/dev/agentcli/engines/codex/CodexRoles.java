package dev.agentcli.engines.codex;

import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.LeftOut;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryText;
import dev.agentcli.engines.common.plan.Toml;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Subagents' role files. Before 0.177 all their settings count, MCP servers and notify included.
 */
final class CodexRoles {
  /** The parent's sandbox and approval policy outrank a role's. */
  private static final Pattern HELD =
      Pattern.compile("name|description|nickname_candidates|sandbox_mode|approval_policy|skills");

  private CodexRoles() {}

  /** The roles of this folder and of its configuration that the level would not hold. */
  static List<Path> unheld(Plan plan, Path folder, Json agents) {
    if (CodexEngine.isCurrent(plan.installation().version())) {
      return List.of();
    }
    Path roles = folder.resolve("agents");
    Path root = plan.probes().realPath(roles).orElse(roles);
    RepositoryText text = new RepositoryText(root, plan.probes(), new LeftOut());
    List<Path> files = new ArrayList<>(text.files(root, ".toml"));
    files.addAll(text.outside());
    agents.fields().values().stream()
        .map(role -> role.string("config_file"))
        .filter(name -> !name.isEmpty())
        .forEach(name -> text.resolve(folder, name).ifPresent(files::add));
    return files.stream().filter(file -> !isHeld(file, plan.probes())).toList();
  }

  private static boolean isHeld(Path file, Probes probes) {
    return probes.list(file).isEmpty()
        && Toml.read(file, probes)
            .filter(
                role ->
                    role.fields().keySet().stream()
                        .allMatch(
                            key -> HELD.matcher(key).matches() || CodexProject.isPassive(key)))
            .isPresent();
  }
}
