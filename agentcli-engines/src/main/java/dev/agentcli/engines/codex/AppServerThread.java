package dev.agentcli.engines.codex;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.engines.common.plan.Plan;
import dev.agentcli.engines.common.plan.RepositoryInstructions;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans a process's one thread, from the request and what Codex has reported of its settings. */
final class AppServerThread {
  /**
   * The plan.
   *
   * @param preamble instructions that go ahead of the first prompt
   * @param skillsOff the settings that turn skills off
   */
  record Planned(Json parameters, String preamble, List<Json> skillsOff, Optional<String> warning) {
    @Override
    public String toString() {
      return "Planned";
    }
  }

  private final Request request;
  private final Installation installation;
  private final Optional<CodexShell> shell;
  private final String configuredSandbox;
  private final Json host;

  AppServerThread(
      Request request,
      Installation installation,
      Optional<CodexShell> shell,
      String configuredSandbox,
      Json host) {
    this.host = host;
    this.request = request;
    this.installation = installation;
    this.shell = shell;
    this.configuredSandbox = configuredSandbox;
  }

  /**
   * Plans from the replies to the handshake's questions, by method.
   *
   * @throws RequestRefusedException if the settings would defeat the level
   */
  Planned plan(Json replies, Probes probes) {
    Plan plan = new Plan(request, installation, probes);
    CodexSettings all = CodexSettings.of(replies.get("config/read"), host);
    CodexProject project = new CodexProject(plan, all);
    CodexSettings settings = project.settings();
    CodexVariables.maskCredentials(plan, settings);
    CodexServers.refuseNamesInUse(request, project.loaded().get("mcp_servers").fields().keySet());

    Json thread = identity();
    Json config = Json.object("mcp_servers", CodexServers.added(request));
    Optional<String> files = Optional.empty();
    List<Json> skills = List.of();
    if (shell.isPresent()) {
      CodexContext context = new CodexContext(plan, settings);
      files =
          request.isUntrusted()
              ? Optional.of("")
              : context.inPlaceOfFiles(project.loads() && shell.get().works());
      config =
          CodexSettings.merge(
              confinement(
                  plan, project, shell.get(), context.skillFolders(replies.get("skills/list"))),
              config);
      if (files.isPresent()) {
        config = config.with("project_doc_max_bytes", 0);
      }
      skills = context.skillsOff(replies.get("skills/list"));
      config = skills.isEmpty() ? config : config.with("skills.config", skills);
      thread =
          thread
              .with("permissions", PermissionProfile.NAME)
              .with(
                  "approvalPolicy",
                  request.hasApprovalHandler() || !request.allowedCommands().isEmpty()
                      ? "on-request"
                      : noApprovals())
              .with("approvalsReviewer", "user");
    } else if (request.access() == Access.FULL) {
      thread = thread.with("sandbox", "danger-full-access").with("approvalPolicy", noApprovals());
    } else if (request.session().isPresent()) {
      thread = CodexSettings.merge(thread, asConfigured(settings));
    }
    if (request.hasBeforeTool()) {
      config =
          config.with("hooks.state", CodexHook.state(request, settings, replies.get("hooks/list")));
    }
    if (request.hasQuestionHandler()) {
      // Otherwise the model may ask only in Codex's plan mode.
      config =
          config
              .with("features.default_mode_request_user_input", true)
              .with("suppress_unstable_features_warning", true);
    }
    if (request.effort().isPresent()) {
      config = config.with("model_reasoning_effort", request.effort());
    }

    String added =
        RepositoryInstructions.combined(
            request,
            files.orElse(""),
            shell.map(commands -> commands.instructions(request)).orElse(""));
    if (!added.isEmpty()) {
      // The parameter replaces the setting.
      String key = "developer_instructions";
      String own =
          settings.flags().get(key).exists()
              ? settings.flags().string(key)
              : settings.get(key).string();
      thread = thread.with("developerInstructions", own.isEmpty() ? added : own + "\n\n" + added);
    }
    // A thread that exists takes new developer instructions only at its next compaction.
    return new Planned(
        thread.with("config", withHostSettings(config, settings.flags())),
        request.session().isPresent() ? added : "",
        skills,
        plan.leftOut().warning());
  }

  /**
   * Puts the host's settings under the process's and the thread's. A key of a thread's
   * configuration replaces all that the process's flags have under it, so each table is sent whole.
   */
  private Json withHostSettings(Json config, Json flags) {
    Map<String, Json> whole = new LinkedHashMap<>(config.fields());
    for (String key : host.fields().keySet()) {
      if (request.access().isConfined() && key.matches("sandbox_mode|projects")) {
        continue;
      }
      Json table = Json.object(key, host.get(key));
      if (flags.get(key).exists()) {
        table = CodexSettings.merge(table, Json.object(key, flags.get(key)));
      }
      for (String path : config.fields().keySet()) {
        if (path.equals(key) || path.startsWith(key + ".")) {
          table = CodexSettings.merge(table, Overrides.nested(path, config.get(path)));
          whole.remove(path);
        }
      }
      whole.put(key, table.get(key));
    }
    return Json.of(whole);
  }

  /** Under "never", Codex declines an MCP server's questions too. */
  private Json noApprovals() {
    if (!request.hasQuestionHandler() || request.externalMcpServers().isEmpty()) {
      return Json.of("never");
    }
    Json never =
        Overrides.table(
            List.of("sandbox_approval", "rules", "skill_approval", "request_permissions"),
            Json.of(false));
    return Json.object("granular", never.with("mcp_elicitations", true));
  }

  private Json identity() {
    // The roots are always stated, since a thread keeps those of its earlier turns.
    Json thread =
        Json.object("model", request.model(), "runtimeWorkspaceRoots", Locations.roots(request));
    // Given a cwd, a new thread that may write saves it as trusted in the user's configuration.
    // Without one it takes the process's.
    return request
        .session()
        .map(
            session ->
                thread
                    .with("threadId", session.id())
                    .with("cwd", request.directory())
                    .with("excludeTurns", true)
                    .with("beforeTurnId", request.forkBefore()))
        .orElseGet(() -> thread.with("ephemeral", request.isEphemeral()));
  }

  private Json confinement(
      Plan plan, CodexProject project, CodexShell commands, List<Path> skills) {
    CodexSettings settings = project.settings();
    if (settings.withoutRepository().get("permissions").get(PermissionProfile.NAME).exists()) {
      throw new RequestRefusedException(
          "Codex would mix your permission profile named %s with the level's. Give it another name"
              .formatted(PermissionProfile.NAME));
    }
    Json agents = settings.withoutRepository().get("agents");
    for (Path role : CodexRoles.unheld(plan, CodexSettings.home(plan.probes()), agents)) {
      throw new RequestRefusedException(
          "This Codex would let the settings in %s widen the level. Update it to 0.177.0 or later"
              .formatted(PathText.of(role)));
    }
    List<Json> parts = new ArrayList<>();
    parts.add(project.config());
    parts.add(Json.object("mcp_servers", CodexServers.off(project.loaded())));
    UserProfile user = UserProfile.of(settings);
    PermissionProfile profile = new PermissionProfile(plan, commands.sandbox(), user, skills);
    parts.add(
        plan.isWindows() ? WindowsSandbox.config(plan, project, profile) : profile.config(true));
    parts.add(commands.config(plan));
    commands.bindTool(plan, project, user);
    if (request.isUntrusted()) {
      parts.add(Json.object("skills.include_instructions", false));
    }
    return parts.stream().reduce(Json.object(), CodexSettings::merge);
  }

  /** A thread keeps the sandbox and policy of its last turn, which may have allowed everything. */
  private Json asConfigured(CodexSettings settings) {
    String profile = settings.permissionProfile();
    Json policy = settings.get("approval_policy");
    Json reviewer = settings.get("approvals_reviewer");
    return (profile.isEmpty()
            ? Json.object(
                "sandbox",
                host.get("sandbox_mode").exists() ? host.get("sandbox_mode") : configuredSandbox)
            : Json.object("permissions", profile))
        .with("approvalPolicy", policy.exists() ? policy : defaultPolicy(settings))
        .with("approvalsReviewer", reviewer.exists() ? reviewer : "user");
  }

  private String defaultPolicy(CodexSettings settings) {
    Json projects = settings.withoutRepository().get("projects");
    boolean distrusted =
        Locations.upwards(request.directory()).stream()
            .map(folder -> projects.get(PathText.of(folder)).string("trust_level"))
            .filter(level -> !level.isEmpty())
            .limit(1)
            .anyMatch("untrusted"::equals);
    return distrusted ? "untrusted" : "on-request";
  }
}
