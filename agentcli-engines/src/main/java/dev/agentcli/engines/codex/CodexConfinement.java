package dev.agentcli.engines.codex;

import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the first two access levels with the user's provider settings in place. The sandbox flag
 * alone does not: allow rules, hooks, MCP servers, notify and the approval reviewer all get past
 * it.
 */
final class CodexConfinement {
  private static final Pattern DENIED_PATH = Pattern.compile("=\\s*[\"'](deny|none)[\"']");

  private static final Pattern TOLD_MODE =
      Pattern.compile("`sandbox_mode` is `(read-only|workspace-write|danger-full-access)`");

  private CodexConfinement() {}

  /** What both protocols need beside their sandbox. */
  static List<String> arguments(
      Request request, Installation installation, Probes probes, Consumer<String> warnings) {
    // Each folder up to the root is judged by its own entry, and a trusted one has its .codex
    // loaded.
    String untrusted =
        "projects="
            + Overrides.table(Locations.upwards(request.directory()), "{trust_level=\"untrusted\"}");
    List<String> features =
        CodexFeatures.disabling(
            installation,
            "hooks",
            "codex_hooks",
            "plugins",
            "apps",
            "browser_use",
            "computer_use",
            "image_generation",
            "skill_mcp_dependency_install");
    List<String> arguments = new ArrayList<>(features);
    arguments.addAll(
        Overrides.overrides("notify=[]", "shell_environment_policy.inherit=\"core\"", untrusted));
    if (!request.allowsNetwork()) {
      arguments.addAll(Overrides.overrides("web_search=\"disabled\""));
    }
    // Listed from an empty folder, since naming a server that the turn does not load is fatal.
    List<String> servers =
        CodexServers.configured(
            request, CodexServers.list(installation).arguments(features), probes);
    if (!servers.isEmpty()) {
      arguments.addAll(Overrides.overrides("mcp_servers=" + Overrides.table(servers, "{enabled=false}")));
    }
    warnOfLostProfile(probes, warnings);
    return arguments;
  }

  static void warnOfLostRules(Probes probes, Consumer<String> warnings) {
    for (Path rules : probes.list(CodexSettings.home(probes).resolve("rules"))) {
      if (probes.read(rules).filter(text -> text.contains("forbidden")).isPresent()) {
        warnings.accept(
            "The forbidden commands in "
                + rules
                + " are not enforced at this access level, because Codex can only load them with the allow rules");
      }
    }
  }

  private static void warnOfLostProfile(Probes probes, Consumer<String> warnings) {
    String config = CodexSettings.userConfig(probes);
    if (config.contains("default_permissions") && DENIED_PATH.matcher(config).find()) {
      warnings.accept(
          "The denied paths of the permission profile in Codex's config.toml are not enforced at this access level, whose sandbox replaces the profile");
    }
  }

  /** An untrusted project loses its AGENTS.md. A session has it from its first turn. */
  static String instructions(Request request, Probes probes, Consumer<String> warnings) {
    return request.session().isPresent() || request.isUntrusted()
        ? ""
        : RepositoryInstructions.read(
            request.directory(), List.of("AGENTS.md", "AGENTS.override.md"), probes, warnings);
  }

  /** A resume with no flag keeps the full access of an earlier turn, whatever is configured. */
  static String configuredSandbox(
      Request request, Installation installation, Probes probes, Consumer<String> warnings) {
    // What Codex would tell the model is the only account of the mode that all its layers add up
    // to.
    Matcher mode =
        TOLD_MODE.matcher(
            probes
                .run(
                    installation
                        .command("debug", "prompt-input")
                        .directory(request.directory())
                        .build())
                .stdout());
    warnOfLostProfile(probes, warnings);
    if (mode.find()) {
      return mode.group(1);
    }
    warnings.accept("Codex did not tell its configured sandbox, so the session goes on read-only");
    return "read-only";
  }
}
