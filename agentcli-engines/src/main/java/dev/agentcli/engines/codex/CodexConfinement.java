package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.engines.common.Locations;
import dev.agentcli.engines.common.Outputs;
import dev.agentcli.engines.common.RepositoryInstructions;
import dev.agentcli.spi.Command;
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

  static void apply(
      Request request,
      Installation installation,
      Command.Builder command,
      Probes probes,
      Consumer<String> warnings) {
    // Each folder up to the root is judged by its own entry, and a trusted one has its .codex
    // loaded.
    String untrusted =
        "projects="
            + Toml.table(Locations.upwards(request.directory()), "{trust_level=\"untrusted\"}");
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
    List<String> overrides =
        new ArrayList<>(
            List.of(
                "approval_policy=\"never\"",
                "notify=[]",
                "web_search=\"disabled\"",
                "shell_environment_policy.inherit=\"core\"",
                "sandbox_workspace_write.writable_roots=[]",
                "sandbox_workspace_write.network_access=false",
                untrusted));
    List<String> servers = userServers(installation, features, probes);
    if (!servers.isEmpty()) {
      overrides.add("mcp_servers=" + Toml.table(servers, "{enabled=false}"));
    }
    command
        .arguments(
            request.access() == Access.READ_ONLY
                ? "--sandbox=read-only"
                : "--sandbox=workspace-write",
            "--ignore-rules")
        .arguments(features);
    overrides.forEach(override -> command.arguments("-c", override));
    warnOfLostDenials(probes, warnings);
  }

  /** Listed from an empty folder, since naming a server that the turn does not load is fatal. */
  private static List<String> userServers(
      Installation installation, List<String> features, Probes probes) {
    Command list = installation.command("mcp", "list", "--json").arguments(features).build();
    return Outputs.json(probes.run(list), "list Codex's MCP servers, to turn them off")
        .list()
        .stream()
        .map(server -> server.string("name"))
        .toList();
  }

  private static void warnOfLostDenials(Probes probes, Consumer<String> warnings) {
    for (Path rules : probes.list(CodexFiles.home(probes).resolve("rules"))) {
      if (probes.read(rules).filter(text -> text.contains("forbidden")).isPresent()) {
        warnings.accept(
            "The forbidden commands in "
                + rules
                + " are not enforced at this access level, because Codex can only load them with the allow rules");
      }
    }
    warnOfLostProfile(probes, warnings);
  }

  private static void warnOfLostProfile(Probes probes, Consumer<String> warnings) {
    String config = CodexFiles.userConfig(probes);
    if (config.contains("default_permissions") && DENIED_PATH.matcher(config).find()) {
      warnings.accept(
          "The denied paths of the permission profile in Codex's config.toml are not enforced at this access level, whose sandbox replaces the profile");
    }
  }

  /** An untrusted project loses its AGENTS.md. A session has it from its first turn. */
  static String instructions(Request request, Probes probes, Consumer<String> warnings) {
    return request.session().isPresent()
        ? ""
        : RepositoryInstructions.read(
            request.directory(), List.of("AGENTS.md", "AGENTS.override.md"), probes, warnings);
  }

  /** A resume with no flag keeps the full access of an earlier turn, whatever is configured. */
  static void restateConfiguredSandbox(
      Request request,
      Installation installation,
      Command.Builder command,
      Probes probes,
      Consumer<String> warnings) {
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
    if (mode.find()) {
      command.arguments("--sandbox=" + mode.group(1));
    } else {
      command.arguments("--sandbox=read-only");
      warnings.accept(
          "Codex did not tell its configured sandbox, so the session goes on read-only");
    }
    warnOfLostProfile(probes, warnings);
  }
}
