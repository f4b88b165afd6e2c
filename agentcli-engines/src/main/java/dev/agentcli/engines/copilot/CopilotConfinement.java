package dev.agentcli.engines.copilot;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels: Copilot gets only the level's tools, and each MCP server is
 * switched off by name. Nothing switches off hooks, saved approvals or instruction files, so a turn
 * that one of those would defeat is refused. Two that are equal confine a process alike.
 *
 * @param subagents those that files define, or empty if there may be none at all
 * @param serverSources the configuration that the servers to switch off come from
 */
record CopilotConfinement(
    List<String> tools, Optional<Set<String>> subagents, List<String> serverSources) {
  /** What Copilot loads from a repository, apart from instructions. */
  static final String OWN_FILES =
      "\\.(copilot|claude|agents|mcp\\.json)|\\.vscode/mcp\\.json"
          + "|\\.github/(hooks|copilot|extensions|agents|skills|plugin|mcp\\.json|lsp\\.json)";

  /** One list names both tools and servers. */
  private static final String OTHER_TOOLS = "bash|powershell|web_fetch|web_search|skill|task";

  /**
   * Examines the configuration.
   *
   * @throws RequestRefusedException if it would defeat the level
   */
  static CopilotConfinement of(Plan plan, CopilotSettings settings) {
    Request request = plan.request();
    CopilotContext context = new CopilotContext(plan, settings);
    List<String> serverSources = settings.serverSources();
    boolean edits = request.access() == Access.WORKSPACE_WRITE || request.hasApprovalHandler();
    settings
        .hooks()
        .ifPresent(file -> refuse(request, "it would run the hooks or plugins in %s", file));
    context
        .linkedInstructions()
        .ifPresent(
            link -> refuse(request, "it would read %s, which leads out of the repository", link));
    if (edits && settings.savedApprovals().contains("write")) {
      refuse(request, "%s approves edits for this directory", settings.approvalsFile());
    }

    if (request.access() == Access.WORKSPACE_WRITE) {
      settings
          .unresolvedServerLink()
          .ifPresent(
              link -> refuse(request, "an edit could add MCP servers by the broken link %s", link));
    }
    // Models differ in the names under which they get the tools to search and to edit.
    List<String> tools = new ArrayList<>(List.of("view", "glob", "grep", "rg"));
    if (edits) {
      tools.addAll(List.of("create", "edit", "apply_patch"));
    }
    if (context.keepsSkills()) {
      tools.add("skill");
    }
    Optional<Set<String>> subagents = context.subagents();
    if (subagents.isPresent()) {
      // A subagent gets no other tools than these, and asks as its parent does.
      tools.addAll(List.of("task", "read_agent", "list_agents", "write_agent"));
    }
    for (McpServer server : request.mcpServers()) {
      if (server.name().matches(OTHER_TOOLS) && !tools.contains(server.name())) {
        throw new RequestRefusedException(
            "An MCP server named %s would switch on Copilot's own tool of that name. Use another name"
                .formatted(server.name()));
      }
      tools.add(server.name());
    }
    return new CopilotConfinement(List.copyOf(tools), subagents, serverSources);
  }

  /** A link that has appeared since, through which Copilot would load text from outside. */
  Optional<Path> newLink(Plan plan) {
    CopilotContext context = new CopilotContext(plan, new CopilotSettings(plan));
    return context
        .linkedInstructions()
        .or(
            () ->
                context.linkedSkills().stream()
                    .filter(link -> tools.contains("skill"))
                    .findFirst());
  }

  private static void refuse(Request request, String cause, Path file) {
    throw new RequestRefusedException(
        "Copilot cannot be kept to %s here: %s. Remove that, or choose another level or engine"
            .formatted(request.access(), cause.formatted(PathText.of(file))));
  }

  void apply(Plan plan, CopilotSettings settings, Command.Builder command) {
    command
        .arguments("--available-tools=" + String.join(",", tools))
        .arguments("--disable-builtin-mcps", "--disallow-temp-dir")
        .variable("COPILOT_PLUGIN_DIR_ONLY", "true")
        .unsetVariable("COPILOT_ALLOW_ALL")
        .unsetVariable("COPILOT_ASSISTED_APPROVAL")
        .unsetVariable(CopilotRules.CACHE_SWITCH)
        .privateFile("tmp/empty", "");
    // Over ACP it reads its temporary folder unasked in spite of the flag, and our files are there.
    Stream.of("TMPDIR", "TMP", "TEMP")
        .forEach(name -> command.variable(name, Command.pathOf("tmp")));
    if (plan.request().externalMcpServers().isEmpty() && !settings.mayDefineServers()) {
      // Asking takes a start of the CLI, which is a third of a short turn.
      return;
    }
    Command list = plan.command("mcp", "list", "--json").unsetVariable("COPILOT_ALLOW_ALL").build();
    Json configured = Outputs.json(plan.probes().run(list), "list Copilot's MCP servers");
    for (String name : configured.get("mcpServers").fields().keySet()) {
      if (plan.request().mcpServers().stream().anyMatch(server -> server.name().equals(name))) {
        throw new RequestRefusedException(
            "Copilot is already configured with an MCP server named "
                + name
                + ". Use another name");
      }
      command.arguments("--disable-mcp-server=" + name);
    }
  }

  /** The sources may hold secrets. */
  @Override
  public String toString() {
    return "CopilotConfinement" + tools;
  }
}
