package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels. The plugin decides each call, for subagents too. The turn runs
 * as a copy of the user's agent under a random name, which can do nothing without the plugin.
 */
final class OpenCodeConfinement {
  static final String AGENT_PREFIX = "agentcli-";

  private static final List<String> MCP_RESOURCE_TOOLS =
      List.of("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource");

  final String agent = AGENT_PREFIX + UUID.randomUUID();

  /** The model that the user's or the repository's configuration names. */
  final Optional<String> model;

  /** Whether the host names no model, and the user's may come from a plugin that is off. */
  final boolean lacksPlugins;

  private final Plan plan;
  private final Request request;
  private final Probes probes;
  private final Major major;
  private final OpenCodeSettings user;
  private final OpenCodeContext context;

  /** The agent that the terminal would run, with the user's and the repository's word on it. */
  private final String base;

  private final AgentProfile users;
  private final AgentProfile repositorys;

  OpenCodeConfinement(Plan plan, OpenCodeSettings user, OpenCodeQueries queries) {
    this.plan = plan;
    this.user = user;
    request = plan.request();
    probes = plan.probes();
    major = Major.of(plan.installation());
    if (major == Major.V1) {
      RepositoryPlugins.refuse(request.directory(), probes);
    } else if (user.denies("plugin", "/plugin")) {
      throw new RequestRefusedException(
          "A policy in OpenCode's configuration denies all plugins, and agentcli keeps this access level with one of its own. Narrow the policy");
    }
    context = new OpenCodeContext(plan, user);
    base =
        request
            .option(OpenCodeOptions.AGENT)
            .or(context.settings::defaultAgent)
            .or(user::defaultAgent)
            .orElse("build");
    users = usersProfile(queries);
    repositorys = AgentProfile.of(context.settings.layers(), base);
    model =
        ModelChecks.ofRepository(plan, repositorys.model(), context.settings, user)
            .or(users::model);
    lacksPlugins = major == Major.V2 && request.model().isEmpty() && user.hasPlugins(probes);
    if (lacksPlugins && model.isEmpty()) {
      throw new RequestRefusedException(
          "Your OpenCode plugins are off at this access level. One may sign in or add a provider, so"
              + " with no model named another provider could answer. Set a model, name one in your"
              + " OpenCode configuration, or use AS_CONFIGURED");
    }
  }

  /** Only the CLI knows its built-in agents, those in Markdown, and the files in a prompt. */
  private AgentProfile usersProfile(OpenCodeQueries queries) {
    AgentProfile written = AgentProfile.of(user.layers(), base);
    boolean inMarkdown =
        user.folders().stream()
            .flatMap(folder -> Stream.of(folder.resolve("agent"), folder.resolve("agents")))
            .flatMap(folder -> probes.list(folder).stream())
            .anyMatch(file -> PathText.name(file).equals(base + ".md"));
    boolean usersOwn = inMarkdown || user.agents().anyMatch(one -> one.getKey().equals(base));
    boolean onlyRepositorys =
        !usersOwn
            && !base.equals("plan")
            && context.agents().stream().anyMatch(one -> one.string("name").equals(base));
    if (onlyRepositorys || (base.equals("build") && !inMarkdown && written.prompt().isEmpty())) {
      return written;
    }
    AgentProfile resolved = queries.userAgent(base);
    return new AgentProfile(
        resolved.prompt(), resolved.model().or(written::model), resolved.rules());
  }

  /** Whether the user's agent names a hosted model. A repository cannot choose one. */
  boolean isHostedByUser() {
    return users.model().filter(ModelChecks::isHosted).isPresent();
  }

  /** Confines the command, and returns the level as the plugin takes it. */
  Json apply(RunConfig config, Command.Builder command) {
    switchOffServers(major, user, config, command);
    config.merge(Json.object("default_agent", agent, "formatter", false, "lsp", false));
    context.instructionsAbove().forEach(config::instructions);
    config.instructions(RepositoryInstructions.combined(request, context.instructions()));
    if (request.hasShell() && request.access() == Access.WORKSPACE_WRITE) {
      // Its git would run what the configuration of a repository that a command has made names.
      config.merge(Json.object("snapshot", false));
    }
    List<Path> skills = context.skills();
    List<String> tools = tools();
    Json level =
        Json.object("tools", tools, "agents", context.agents())
            .with("writes", request.access() == Access.WORKSPACE_WRITE)
            .with("untrusted", request.isUntrusted())
            .with("network", request.allowsNetwork())
            .with("handler", request.hasApprovalHandler())
            .with(
                "rules",
                Stream.of(users, repositorys)
                    .map(its -> its.rules().stream().map(AgentProfile.Rule::toJson).toList())
                    .toList())
            .with(
                "agent",
                Json.object("name", agent, "base", base, "model", model, "prompt", users.prompt()));
    if (major == Major.V1) {
      // It would search the repository for other tools' skills, and follow any link there.
      command.variable("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1").unsetVariable("OPENCODE_PURE");
      level =
          level
              .with(
                  "skills",
                  Stream.concat(context.usersOtherSkills().stream(), skills.stream()).toList())
              .with("customTools", customTools());
    } else {
      config.merge(Json.object("agent", Json.object(agent, askingAgent(tools))));
      config.skills(skills);
      model.ifPresent(id -> config.merge(Json.object("model", config.text(id))));
    }
    return withPlaces(level);
  }

  /** Has the host run the model's commands, and says whether it will. */
  boolean offerShell() {
    return request.offerShell(
        new OpenCodeShell(plan, baseOfRules()).rules(List.of(users, repositorys)));
  }

  /** What the rules take a path to be relative to. */
  private Path baseOfRules() {
    Path directory = request.directory();
    return major == Major.V2
        ? directory
        : Locations.gitRoot(directory, probes).orElse(Objects.requireNonNull(directory.getRoot()));
  }

  private List<String> tools() {
    List<String> tools =
        new ArrayList<>(List.of("read", "glob", "grep", "skill", "task", "todowrite"));
    boolean handler = request.hasApprovalHandler();
    if (handler || request.access() == Access.WORKSPACE_WRITE) {
      tools.add("edit");
    }
    if (request.hasQuestionHandler()) {
      tools.add("question");
    }
    if (handler || request.allowsNetwork()) {
      tools.addAll(List.of("webfetch", "websearch"));
    }
    if (major == Major.V1 && !request.externalMcpServers().isEmpty()) {
      tools.addAll(MCP_RESOURCE_TOOLS);
    }
    tools.removeIf(tool -> users.switchesOff(tool) || repositorys.switchesOff(tool));
    return tools;
  }

  private Json withPlaces(Json level) {
    Path directory = request.directory();
    Optional<Path> workTree = Locations.gitRoot(directory, probes);
    List<Path> readable = new ArrayList<>(Locations.roots(request));
    if (!request.isUntrusted()) {
      workTree.ifPresent(readable::add);
    }
    context.usersSkills().stream()
        .filter(folder -> !request.isUntrusted() || !folder.startsWith(directory))
        .forEach(
            folder ->
                probes.realPath(folder).ifPresent(real -> readable.addAll(List.of(folder, real))));
    if (!request.isUntrusted()) {
      // Where OpenCode saves an output that is too long for the model, of any session.
      readable.add(
          Locations.variable(probes, "XDG_DATA_HOME")
              .orElse(Locations.home(probes).resolve(".local/share"))
              .resolve("opencode/tool-output"));
    }
    return level
        .with("directory", PathText.exact(directory))
        .with("repository", workTree.orElse(directory))
        .with("base", baseOfRules())
        .with("roots", Locations.roots(request).stream().map(PathText::exact).toList())
        .with("configuration", configurationPlaces())
        .with("readable", readable);
  }

  /** No edit reaches these, also where a link or a variable gives them an ordinary name. */
  private List<Path> configurationPlaces() {
    List<Path> places = new ArrayList<>(user.folders());
    for (Path folder : Locations.withinRepository(request.directory(), probes)) {
      Stream.of(".opencode", "opencode.json", "opencode.jsonc")
          .forEach(name -> places.add(PathText.resolve(folder, name)));
    }
    return places;
  }

  /** Version 2's agent asks about every call, and it is the plugin that answers. */
  private Json askingAgent(List<String> tools) {
    Json permission = Json.object("*", "deny", "external_directory", "ask");
    for (String tool : tools) {
      Json patterns = Json.object("*", "ask");
      if (tool.matches("skill|task")) {
        // These also decide which skills and subagents the model is told of.
        for (AgentProfile.Rule rule : users.rulesOf(tool)) {
          patterns = patterns.with(rule.pattern(), rule.denies() ? "deny" : "ask");
        }
      }
      permission = permission.with(tool, patterns);
    }
    for (McpServer server : request.mcpServers()) {
      permission = permission.with(server.name() + "_*", "ask");
    }
    return Json.object("mode", "primary", "permission", permission);
  }

  /** The names of the tools that the user has written for version 1, which may replace its own. */
  private List<String> customTools() {
    return user.folders().stream()
        .flatMap(folder -> Stream.of(folder.resolve("tool"), folder.resolve("tools")))
        .flatMap(folder -> probes.list(folder).stream())
        .map(PathText::name)
        .filter(name -> name.matches(".*\\.[jt]s"))
        .map(name -> name.substring(0, name.length() - 3))
        .flatMap(name -> Stream.of(name, name + "_*"))
        .toList();
  }

  /** Keeps out the repository's configuration, and the user's plugins and MCP servers. */
  static void switchOffServers(
      Major major, OpenCodeSettings user, RunConfig config, Command.Builder command) {
    command
        .variable("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
        .unsetVariable("OPENCODE_CONFIG_PROJECT_DISABLE");
    // The user's own policies outrank ours, and version 2 ignores a server that is only half
    // stated.
    Json off =
        major == Major.V1
            ? Json.object("enabled", false)
            : Json.object("type", "local", "command", List.of("disabled"), "enabled", false);
    user.mcpServers().forEach(server -> config.merge(Json.object("mcp", Json.object(server, off))));
    if (major == Major.V2) {
      config.policy("plugin:*", "deny");
      config.policy("mcp:*", "deny");
    } else {
      command.variable("OPENCODE_PURE", "1");
    }
  }
}
