package dev.agentcli.engines.gemini;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.CommandRules;
import dev.agentcli.spi.HostServer;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The policy of a confined turn. Gemini CLI takes the first rule that matches, and our files take
 * the place of the user's. So the user's rules come first, in their own order and with none that
 * allows more than the level does, and then the level's.
 */
final class GeminiRules {
  static final String FILE = "policy.toml";
  private static final String ALLOW = "allow";
  private static final String ASK = "ask_user";
  private static final String DENY = "deny";
  static final String SHELL = "run_shell_command";

  /** Above every setting that allows a tool (up to 350), and below tools.exclude (400). */
  private static final int PRIORITY = 390;

  private final Plan plan;
  private final GeminiSettings settings;
  private final Set<String> subagents = new TreeSet<>();

  /** What the level says of each tool that it offers. */
  private final Map<String, String> level = new LinkedHashMap<>();

  /** The user's and the repository's rules. */
  private final List<Json> configured;

  GeminiRules(Plan plan, GeminiSettings settings) {
    this.plan = plan;
    this.settings = settings;
    configured = readConfigured();
  }

  /** An administrator's rules outrank all others. */
  CommandRules forCommands(List<Json> managed) {
    Stream<Json> denials =
        managed.stream().filter(rule -> rule.string("decision").equals(DENY) && isForOurMode(rule));
    return GeminiCommandRules.of(
        Stream.concat(denials, configured.stream()).toList(), plan.request().directory());
  }

  private void offerTools(boolean ownShell) {
    Request request = plan.request();
    offer(ALLOW, "read_file", "list_directory", "glob", "grep_search");
    if (request.access() == Access.WORKSPACE_WRITE || request.hasApprovalHandler()) {
      offer(ASK, "write_file", "replace");
    }
    if (ownShell) {
      offer(ASK, SHELL);
    }
    request.hostTools().forEach(tool -> offer(ALLOW, GeminiTools.nameOf(tool.name())));
    if (!request.isUntrusted()) {
      offer(ALLOW, "activate_skill", "invoke_agent", "complete_task", "get_internal_docs");
      // A subagent is started under its own name.
      subagents.forEach(name -> offer(ALLOW, name));
    }
  }

  private void offer(String decision, String... tools) {
    Stream.of(tools).forEach(tool -> level.putIfAbsent(tool, decision));
  }

  /**
   * Adds two files, since Gemini CLI drops the whole of one in which it finds a mistake.
   *
   * @param ownShell whether commands go through Gemini CLI's own shell tool
   */
  void apply(Command.Builder command, Set<String> held, boolean ownShell) {
    subagents.addAll(held);
    offerTools(ownShell);
    Stream<Json> own =
        Stream.concat(
            plan.request().hasShell() && !ownShell ? loopsShell() : Stream.empty(),
            configured.stream().flatMap(this::withinLevel));
    Stream<Json> levels =
        Stream.concat(withinLevel(rule("*", ALLOW, 0)), Stream.of(rule("*", DENY, 0)));
    command
        .privateFile("user.toml", toml(own, PRIORITY + 1))
        .privateFile(FILE, toml(levels, PRIORITY))
        .arguments("--policy=" + Command.pathOf("user.toml"))
        .arguments("--policy=" + Command.pathOf(FILE));
  }

  /**
   * The loop applies the user's rules to its shell. A subagent runs its calls side by side, so its
   * command could make a link under a read.
   */
  private Stream<Json> loopsShell() {
    String tool = GeminiTools.nameOf(HostServer.SHELL);
    return Stream.concat(
        subagents.stream()
            .filter(name -> plan.request().access() == Access.WORKSPACE_WRITE)
            .map(name -> rule(tool, DENY, 0).with("subagent", name)),
        Stream.of(rule(tool, ALLOW, 0)));
  }

  /** In the order in which they are tried. Nothing that a repository allows lifts a user's rule. */
  private List<Json> readConfigured() {
    Probes probes = plan.probes();
    List<Path> named = settings.paths("policyPaths");
    List<Json> users =
        inFiles(named.isEmpty() ? List.of(settings.folder().resolve("policies")) : named);
    settings.own().forEach(layer -> users.addAll(inSettings(layer)));
    List<Json> extensions =
        inFiles(
            probes.list(settings.folder().resolve("extensions")).stream()
                .map(extension -> extension.resolve("policies"))
                .toList());
    extensions.removeIf(rule -> rule.string("decision").equals(ALLOW));
    List<Json> excluded =
        GeminiSettings.strings(settings.all(), "tools.exclude").stream()
            .map(tool -> rule(tool, DENY, 0))
            .toList();
    return Stream.of(excluded, users, inSettings(settings.repository()), extensions)
        .flatMap(
            rules ->
                rules.stream()
                    .sorted(Comparator.comparingLong(rule -> -rule.integer("priority").orElse(0))))
        .filter(GeminiRules::isForOurMode)
        .toList();
  }

  private static boolean isForOurMode(Json rule) {
    return rule.list("modes").isEmpty() || rule.list("modes").contains(Json.of("default"));
  }

  private List<Json> inFiles(List<Path> places) {
    return GeminiPolicyFiles.at(places, plan.probes()).stream()
        .flatMap(file -> GeminiPolicyFiles.rules(file, plan.probes()).stream())
        .collect(Collectors.toCollection(ArrayList::new));
  }

  /** The rules that Gemini CLI makes of settings, with the priorities that it gives them. */
  private static List<Json> inSettings(GeminiSettings.Layer layer) {
    List<Json> rules = new ArrayList<>();
    layer.strings("tools.confirmationRequired").forEach(tool -> rules.add(rule(tool, ASK, 350)));
    for (String tool : layer.strings("tools.allowed")) {
      Json rule = rule(tool, ALLOW, 300);
      rules.add(rule);
      if (rule.get("commandPrefix").exists()) {
        rules.add(rule(SHELL, DENY, 290));
      }
    }
    if (layer.get("tools.core").exists()) {
      layer.strings("tools.core").forEach(tool -> rules.add(rule(tool, ALLOW, 250)));
      rules.add(rule("*", DENY, 240));
    }
    return rules;
  }

  /** A rule for a tool as a setting names it, such as "run_shell_command(git)". */
  private static Json rule(String entry, String decision, int priority) {
    String[] parts = entry.split("\\(|\\)$", 2);
    String tool = parts[0].equals("ShellTool") ? SHELL : parts[0];
    Json rule = Json.object("toolName", tool, "decision", decision, "priority", priority);
    return tool.equals(SHELL) && parts.length > 1
        ? rule.with("commandPrefix", parts[1].replaceFirst("\\)$", ""))
        : rule;
  }

  /** The rule for each tool that both it and the level name, with the stricter decision. */
  private Stream<Json> withinLevel(Json rule) {
    if (rule.string("decision").equals(DENY)) {
      return Stream.of(rule);
    }
    List<String> named = GeminiPolicyFiles.tools(rule);
    return level.entrySet().stream()
        .filter(tool -> named.stream().anyMatch(name -> covers(rule, name, tool.getKey())))
        .filter(tool -> tool.getKey().equals(SHELL) || !isForCommands(rule))
        .map(
            tool ->
                withoutServer(rule)
                    .with("toolName", tool.getKey())
                    .with("decision", tool.getValue().equals(ASK) ? ASK : rule.string("decision")))
        .flatMap(this::asking);
  }

  /** A rule may name an MCP tool apart from its server, and all of a server's with a "*". */
  private static boolean covers(Json rule, String name, String tool) {
    String server = rule.string("mcpName").replace("*", HostServer.NAME);
    String full = server.isEmpty() || name.startsWith("mcp_") ? name : "mcp_" + server + "_" + name;
    return full.endsWith("*")
        ? tool.startsWith(full.substring(0, full.length() - 1))
        : full.equals(tool);
  }

  private static Json withoutServer(Json rule) {
    Map<String, Json> fields = new LinkedHashMap<>(rule.fields());
    fields.remove("mcpName");
    return Json.of(fields);
  }

  static boolean isForCommands(Json rule) {
    return rule.get("commandPrefix").exists() || rule.get("commandRegex").exists();
  }

  /** A subagent's question never reaches an ACP client, so it is denied and does not wait. */
  private Stream<Json> asking(Json rule) {
    if (!rule.string("decision").equals(ASK)) {
      return Stream.of(rule);
    }
    Json denied =
        rule.with("decision", DENY).with("denyMessage", "Only the main agent can do this.");
    if (rule.get("subagent").exists()) {
      return Stream.of(denied);
    }
    // Unless a rule has a pattern, Gemini CLI runs the commands that it takes for harmless.
    boolean needsPattern =
        rule.string("toolName").equals(SHELL)
            && !isForCommands(rule)
            && !rule.get("argsPattern").exists();
    return Stream.concat(
        subagents.stream().map(name -> denied.with("subagent", name)),
        Stream.of(needsPattern ? rule.with("argsPattern", ".") : rule));
  }

  private static String toml(Stream<Json> rules, int priority) {
    return GeminiPolicyFiles.write(rules.map(rule -> rule.with("priority", priority)).toList());
  }
}
