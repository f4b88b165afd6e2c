package dev.agentcli.engines.codex;

import dev.agentcli.Commands;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the first two access levels with the user's provider settings in place. The sandbox alone
 * does not: allow rules, hooks, MCP servers, notify and the approval reviewer all get past it.
 */
final class CodexConfinement {
  static final List<String> FEATURES_OFF =
      List.of(
          "hooks",
          "codex_hooks",
          "plugins",
          "apps",
          "browser_use",
          "computer_use",
          "image_generation",
          // It hands commands what the user's shell profile exports.
          "shell_snapshot",
          "skill_mcp_dependency_install");

  private static final Pattern TOLD_MODE =
      Pattern.compile("`sandbox_mode` is `(read-only|workspace-write|danger-full-access)`");

  private CodexConfinement() {}

  /** What both protocols need beside their sandbox. */
  static List<String> arguments(Plan plan) {
    // Each folder up to the root is judged by its own entry, and a trusted one has its .codex
    // loaded as the process starts.
    List<String> folders =
        Locations.upwards(plan.request().directory()).stream().map(PathText::exact).toList();
    Json settings =
        Json.object(
            "notify", List.of(),
            "shell_environment_policy.inherit", "core",
            "projects", Overrides.table(folders, Json.object("trust_level", "untrusted")));
    if (!plan.request().allowsNetwork()) {
      settings = settings.with("web_search", "disabled");
    }
    List<String> arguments = new ArrayList<>(featuresOff(plan));
    arguments.addAll(Overrides.of(settings));
    return arguments;
  }

  static List<String> featuresOff(Plan plan) {
    List<String> features = new ArrayList<>(FEATURES_OFF);
    if (plan.request().hasBeforeTool()) {
      // The hook needs the feature, and turns the others off one by one.
      features.removeIf(name -> name.endsWith("hooks"));
    }
    if (plan.request().commands() == Commands.NONE) {
      features.add(CodexFeatures.SHELL);
    }
    return CodexFeatures.disabling(plan.installation(), features);
  }

  /** A resume with no flag keeps the full access of an earlier turn, whatever is configured. */
  static String configuredSandbox(Plan plan) {
    // What Codex would tell the model is the only account of the mode that all its layers add up
    // to.
    Matcher mode =
        TOLD_MODE.matcher(
            plan.probes().run(plan.command("debug", "prompt-input").build()).stdout());
    if (mode.find()) {
      return mode.group(1);
    }
    plan.warn("Codex did not tell its configured sandbox, so the session goes on read-only");
    return "read-only";
  }
}
