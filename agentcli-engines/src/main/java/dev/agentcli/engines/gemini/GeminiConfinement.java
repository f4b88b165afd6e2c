package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Asking;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps the first two access levels. In a folder that it does not trust, Gemini CLI reads no
 * settings from the repository and starts no hook and no MCP server, the user's included. A policy
 * then takes away every tool but those of the level, and has each edit asked for.
 */
final class GeminiConfinement {
  static final String TRUST = "GEMINI_CLI_TRUST_WORKSPACE";

  /** What Gemini takes from a repository's .env even without trust. */
  private static final List<String> ACCOUNT_VARIABLES =
      List.of("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION");

  /** Above every setting that allows a tool (300 to 350), and below tools.exclude (400). */
  private static final int PRIORITY = 390;

  private GeminiConfinement() {}

  static void apply(
      Request request,
      Command.Builder command,
      GeminiSettings settings,
      Consumer<String> warnings) {
    refuseWhatWouldDefeat(request, settings);
    for (Path file : settings.userPolicies("deny")) {
      warnings.accept("The deny rules in " + file + " do not apply at " + request.access());
    }
    if (request.isUntrusted()) {
      ACCOUNT_VARIABLES.stream()
          .filter(name -> !settings.isSet(name))
          .forEach(name -> command.variable(name, ""));
    }
    // Without trust Gemini also skips the file in which most users keep their key.
    settings.savedVariables().forEach(command::variable);
    command
        .variable(TRUST, "false")
        .variable("GEMINI_SANDBOX", "false")
        .unsetVariable("GEMINI_CLI_IDE_WORKSPACE_PATH")
        .arguments("--extensions=none", "--policy=" + Command.pathOf("policy.toml"))
        .privateFile("policy.toml", policy(request));
  }

  private static void refuseWhatWouldDefeat(Request request, GeminiSettings settings) {
    List<Path> allowing = settings.adminPolicies("allow");
    if (!allowing.isEmpty()) {
      throw refusal(request, "the administrator's policy " + allowing.get(0) + " allows tools");
    } else if (!settings.strings("tools", "discoveryCommand").isEmpty()) {
      throw refusal(request, "it always runs the setting tools.discoveryCommand");
    } else if (request.isUntrusted()
        && !settings.strings("context", "includeDirectories").isEmpty()) {
      throw refusal(request, "the setting context.includeDirectories lets it read elsewhere");
    }
  }

  private static RequestRefusedException refusal(Request request, String cause) {
    return new RequestRefusedException(
        "Gemini CLI cannot be kept to %s here: %s. Remove that, or choose another engine"
            .formatted(request.access(), cause));
  }

  private static String policy(Request request) {
    List<String> asked = new ArrayList<>();
    if (request.access() == Access.WORKSPACE_WRITE || request.hasApprovalHandler()) {
      asked.addAll(List.of("write_file", "replace"));
    }
    if (Asking.isNeeded(request)) {
      asked.add("run_shell_command");
    }
    List<String> reading = List.of("read_file", "list_directory", "glob", "grep_search");
    return rule(List.of("*"), "deny", PRIORITY)
        + rule(reading, "allow", PRIORITY + 1)
        + (asked.isEmpty() ? "" : rule(asked, "ask_user", PRIORITY + 1));
  }

  private static String rule(List<String> tools, String decision, int priority) {
    return "[[rule]]\ntoolName = "
        + Json.of(tools)
        + "\ndecision = \""
        + decision
        + "\"\npriority = "
        + priority
        + "\n";
  }
}
