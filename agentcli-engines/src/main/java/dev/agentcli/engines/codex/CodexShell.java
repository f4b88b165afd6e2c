package dev.agentcli.engines.codex;

import dev.agentcli.Commands;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * How a confined turn runs commands: in Codex's own sandbox, and through the host's tool for what
 * that cannot do. Codex has one environment for all commands, so only the tool can give the host's
 * variables to a named command alone.
 */
final class CodexShell {
  private static final String SCRATCH = "scratch/keep";

  private final CodexSandbox sandbox;
  private final boolean works;
  private final boolean hasTool;

  /** What binds the tool's commands. It is known once Codex has reported its settings. */
  private volatile CommandRules rules = CommandRules.NONE;

  CodexShell(Plan plan) {
    Request request = plan.request();
    works = CodexSandbox.works(plan);
    // An old Codex keeps even an approved command in the sandbox.
    boolean escalates =
        request.commands() != Commands.NONE && CodexEngine.isCurrent(plan.installation().version());
    hasTool =
        (!works
                || !request.allowedCommands().isEmpty()
                || (request.hasApprovalHandler() && !escalates))
            && request.offerShell(CommandRules.NONE);
    sandbox = CodexSandbox.of(request, plan.probes());
  }

  CodexSandbox sandbox() {
    return sandbox;
  }

  /** Whether Codex's sandbox starts. Without it Codex cannot read a file either. */
  boolean works() {
    return works;
  }

  void addTo(Command.Builder command, Plan plan) {
    // Only so that the folder exists.
    command.privateFile(SCRATCH, "");
    if (!works) {
      command.arguments(CodexFeatures.disabling(plan.installation(), List.of(CodexFeatures.SHELL)));
    }
  }

  /**
   * Whether the process's sandbox still fits, as it may not after a link or a repository is made.
   */
  boolean fits(Request next, Probes probes) {
    boolean same = CodexSandbox.of(next, probes).equals(sandbox);
    restate(next);
    return same;
  }

  /** Has the user's rules bind the tool, as they bind Codex's own commands. */
  void bindTool(Plan plan, CodexProject project, UserProfile user) {
    if (hasTool) {
      List<Path> folders = new ArrayList<>(project.folders());
      folders.add(CodexSettings.home(plan.probes()));
      rules = user.asRules(plan, CodexRules.forbidding(plan, folders));
      restate(plan.request());
    }
  }

  private void restate(Request request) {
    if (hasTool) {
      request.commandPolicy(rules);
    }
  }

  /** The folder for temp files, where the launcher has a place for it. */
  static Optional<Path> scratch(Probes probes) {
    return probes.privateFile(SCRATCH).flatMap(probes::realPath).map(Path::getParent);
  }

  /** The thread's settings for its commands' variables, beside Codex's core ones. */
  Json config(Plan plan) {
    Map<String, String> variables = new HashMap<>();
    scratch(plan.probes())
        .map(PathText::exact)
        .ifPresent(
            folder -> {
              // Neither /tmp nor the home can be written, and these tools ignore TMPDIR.
              variables.put("TMPDIR", folder);
              variables.put("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir=\"" + folder + "\"");
              variables.put("XDG_CACHE_HOME", folder + "/cache");
              variables.put("GRADLE_USER_HOME", folder + "/gradle");
              variables.put("npm_config_cache", folder + "/npm");
            });
    if (plan.request().isUntrusted()) {
      // Git gives up, or complains, if it may not read its files in /etc.
      variables.put("GIT_CONFIG_NOSYSTEM", "1");
      variables.put("GIT_ATTR_NOSYSTEM", "1");
    }
    if (!plan.isWindows()) {
      // A first bash whose input is a socket reads the profiles, as if started remotely.
      variables.put("SHLVL", "1");
      variables.putAll(sandbox.policy().variables());
    }
    // A login shell would put another PATH in place of the host's.
    return Json.object("shell_environment_policy.set", variables, "allow_login_shell", false);
  }

  /** For the model, which Codex tells only of its own shell. */
  String instructions(Request request) {
    return hasTool && !request.allowedCommands().isEmpty()
        ? "Run these commands with the tool %s, which gives them the user's variables and the network: %s"
            .formatted(
                HostServer.SHELL,
                request.allowedCommands().stream()
                    .map(words -> String.join(" ", words))
                    .collect(Collectors.joining("; ")))
        : "";
  }
}
