package dev.agentcli.engines.claude;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.PermissionRules;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.wire.Records;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels. The user's settings stay in force, since only those can name
 * some sign-in helpers, and what would widen the level is overruled here or by {@link ClaudeGuard}.
 * Claude Code never reads the repository's settings, and its own shell is off.
 */
final class ClaudeConfinement {
  private static final Pattern FILE_RULE =
      Pattern.compile("(Read|Edit|Write|Glob|Grep)\\((?!\\*+\\)).+\\)");
  private static final Pattern WHOLE_TOOL_RULE = Pattern.compile("[^(]+(\\(\\*+\\))?");

  private static final Set<String> OF_LEVEL =
      Set.of(
          "hooks",
          "disableAllHooks",
          "disableSkillShellExecution",
          "enabledPlugins",
          "syncClaudeAiPlugins",
          "autoDreamEnabled");
  private static final List<String> EDITING = List.of("Edit", "Write", "NotebookEdit");
  private static final List<String> WEB = List.of("WebFetch", "WebSearch");

  private final Plan plan;
  private final Request request;
  private final ClaudeSettings settings;
  private final ClaudeContext context;
  private final List<String> free = new ArrayList<>(List.of("Read", "Glob", "Grep", "Agent"));
  private final List<String> asking = new ArrayList<>();

  ClaudeConfinement(Plan plan, ClaudeSettings settings, ClaudeContext context) {
    this.plan = plan;
    request = plan.request();
    this.settings = settings;
    this.context = context;
    if (!request.isUntrusted()) {
      // An "@path" in a skill's arguments reads any file.
      free.add("Skill");
    }
    if (request.hasQuestionHandler()) {
      free.add(ClaudeQuestions.TOOL);
    }
    offer(EDITING, request.access() == Access.WORKSPACE_WRITE);
    offer(WEB, request.allowsNetwork());
  }

  private void offer(List<String> tools, boolean allowed) {
    if (allowed) {
      free.addAll(tools);
    } else if (request.hasApprovalHandler()) {
      asking.addAll(tools);
    }
  }

  /**
   * The tools whose questions the level answers, because a rule of the user's asks about a whole
   * tool. Such a rule would hide a narrower one, so with one of those there are none.
   */
  Set<String> answeredTools() {
    List<String> rules =
        settings.rules("ask").stream().filter(rule -> !rule.startsWith("Bash")).toList();
    Set<String> tools = new LinkedHashSet<>();
    if (rules.stream().allMatch(WHOLE_TOOL_RULE.asMatchPredicate())
        && settings.host().get("permissions").list("ask").isEmpty()
        && settings.userRules("ask").stream().anyMatch(rules::contains)) {
      tools.addAll(free);
      ClaudeMcp.names(request).forEach(name -> tools.add("mcp__" + name + "__"));
    }
    return tools;
  }

  /** Whether Claude Code must put its questions to the host. */
  boolean asks() {
    return request.hasApprovalHandler()
        || request.hasQuestionHandler()
        || !answeredTools().isEmpty();
  }

  void addArguments(Command.Builder command) {
    String mode =
        request.access() == Access.WORKSPACE_WRITE ? "acceptEdits" : asks() ? "default" : "dontAsk";
    command.arguments(
        "--strict-mcp-config",
        "--permission-mode=" + mode,
        "--tools=" + String.join(",", join(free, asking)));
  }

  /** The settings that keep the level. */
  Json toSettings() {
    refuseWidening(settings.host());
    List<String> allowed =
        Stream.concat(
                Stream.of("Skill").filter(free::contains),
                context.readable().stream()
                    .map(folder -> "Read(" + PermissionRules.patternOf(folder, plan) + "/**)"))
            .toList();
    Json permissions =
        Json.object("deny", join(settings.rules("deny"), context.denyRules()))
            .with(
                "ask",
                // The level answers a question about a whole tool, but not one about certain files.
                join(
                    join(asking, Records.strings(settings.host().get("permissions").list("ask"))),
                    settings.rules("ask").stream().filter(FILE_RULE.asMatchPredicate()).toList()))
            .with("allow", join(allowed, request.allowsNetwork() ? WEB : List.of()))
            // By --add-dir, Claude Code would also load these directories' configuration.
            .with("additionalDirectories", request.extraDirectories())
            .with("disableBypassPermissionsMode", "disable")
            .with("blockWritesOutsideWorkingDirectories", true);
    Json kept =
        Json.object("disableAllHooks", true)
            .with("disableSkillShellExecution", true)
            .with("enabledPlugins", context.pluginsOff())
            .with("syncClaudeAiPlugins", false)
            .with("autoDreamEnabled", false)
            .with("claudeMdExcludes", context.excludes());
    return request.isUntrusted()
        ? kept.with("autoMemoryEnabled", false)
            .with("permissions", permissions.with("blockReadsOutsideWorkingDirectories", true))
        : kept.with("permissions", permissions);
  }

  private static void refuseWidening(Json given) {
    Stream.concat(
            given.fields().keySet().stream().filter(OF_LEVEL::contains),
            given.get("permissions").fields().keySet().stream()
                .filter(name -> !name.equals("deny") && !name.equals("ask"))
                .map(name -> "permissions." + name))
        .findFirst()
        .ifPresent(
            name -> {
              throw new RequestRefusedException(
                  "The setting "
                      + name
                      + " would defeat the access level. Leave it out, or use AS_CONFIGURED");
            });
  }

  private static List<String> join(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
