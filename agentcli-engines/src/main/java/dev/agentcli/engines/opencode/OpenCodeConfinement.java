package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.RequestRefusedException;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Keeps the first two access levels with an agent of our own. Its name is random, so that no file
 * can merge rules into it.
 */
final class OpenCodeConfinement {
  static final String AGENT_PREFIX = "agentcli-";

  final String agent = AGENT_PREFIX + UUID.randomUUID();
  final AgentProfile profile;
  final Permissions permissions;
  final List<String> warnings = new ArrayList<>();

  /** Whether the model has a shell, each use of which OpenCode must ask about. */
  final boolean hasShell;

  private final Major major;

  /** Confines the command. */
  OpenCodeConfinement(
      Request request,
      Major major,
      OpenCodeQueries queries,
      RunConfig config,
      Command.Builder command,
      Probes probes) {
    this.major = major;
    if (major == Major.V1) {
      RepositoryPlugins.refuse(request.directory(), probes);
    }
    OpenCodeSettings user = OpenCodeSettings.read(probes);
    Optional<String> named = request.option(OpenCodeOptions.AGENT);
    profile = named.map(queries::userAgent).orElseGet(user::defaultAgent);
    hasShell = offerShell(request, config, command, probes);
    permissions = new Permissions(request, major, profile, hasShell, probes);
    warnings.addAll(permissions.warnings());
    if (major == Major.V2 && !permissions.asking().isEmpty()) {
      refuseSavedGrants(queries.savedGrants(request.directory()));
    }

    Json definition = Json.object("mode", "primary", "permission", permissions.toJson());
    if (profile.model().isPresent()) {
      definition = definition.with("model", profile.model());
    }
    // Only the CLI's account of a prompt has the files that it refers to filled in.
    if (profile.prompt().isPresent() && named.isPresent()) {
      definition = definition.with("prompt", config.text(profile.prompt().get()));
    }
    // Version 1 falls back to the default agent.
    config.merge(
        Json.object("agent", Json.object(agent, definition), "default_agent", agent)
            .with("formatter", false)
            .with("lsp", false));
    switchOffServers(major, user, config, command);
  }

  private boolean offerShell(
      Request request, RunConfig config, Command.Builder command, Probes probes) {
    boolean named = !request.allowedCommands().isEmpty();
    if (!named && !request.hasApprovalHandler()) {
      return false;
    } else if (ShellGuard.apply(config, command, probes)) {
      return true;
    }
    String cause =
        "At this access level OpenCode can run commands only on Linux or macOS, with bash on PATH";
    if (named) {
      throw new RequestRefusedException(cause + ". Leave out the named commands");
    }
    warnings.add(cause + ", so the model has no shell");
    return false;
  }

  /** Version 2 saves each "always" of its user for the project, and never asks about it again. */
  private void refuseSavedGrants(List<Json> grants) {
    Set<String> asking = permissions.asking();
    for (Json grant : grants) {
      String action = grant.string("action");
      if (asking.contains(action.equals("shell") ? "bash" : action)
          && !action.matches("read|external_directory")) {
        throw new RequestRefusedException(
            ("OpenCode 2 always allows %s '%s' in this project, and would not ask."
                    + " Remove that with: opencode api DELETE /api/permission/saved/%s")
                .formatted(action, grant.string("resource"), grant.string("id")));
      }
    }
  }

  /** Whether a warm process's rules are still right, although links and files come and go. */
  boolean stillHolds(Request next, Probes probes) {
    if (next.access() == Access.READ_ONLY && !next.isUntrusted()) {
      return true;
    }
    // As text, since the order of the rules counts.
    return new Permissions(next, major, profile, hasShell, probes)
        .toJson()
        .toString()
        .equals(permissions.toJson().toString());
  }

  /** Keeps out the repository's configuration, and the user's plugins and MCP servers. */
  static void switchOffServers(
      Major major, OpenCodeSettings user, RunConfig config, Command.Builder command) {
    command.variable("OPENCODE_DISABLE_PROJECT_CONFIG", "1").variable("OPENCODE_PURE", "1");
    // The user's own policies outrank ours, and version 2 ignores a server that is only half
    // stated.
    Json off =
        major == Major.V1
            ? Json.object("enabled", false)
            : Json.object("type", "local", "command", List.of("disabled"), "enabled", false);
    user.mcpServers().forEach(server -> config.merge(Json.object("mcp", Json.object(server, off))));
    config.policy("plugin.use", "*", "deny");
    config.policy("mcp.use", "*", "deny");
  }
}
