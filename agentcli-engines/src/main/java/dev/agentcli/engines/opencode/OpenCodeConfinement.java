package dev.agentcli.engines.opencode;

import dev.agentcli.Access;
import dev.agentcli.Json;
import dev.agentcli.engines.OpenCodeOptions;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Request;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Keeps the first two access levels with an agent of our own. Its name is random, so that no file
 * can merge rules into it, and it may not start subagents, which would use their own.
 */
final class OpenCodeConfinement {
  private OpenCodeConfinement() {}

  /** Confines the command, and returns the model that it must name, if any. */
  static Optional<String> apply(
      Request request,
      Major major,
      OpenCodeQueries queries,
      RunConfig config,
      Command.Builder command,
      Probes probes) {
    if (major == Major.V1) {
      FirstMajorGaps.refuseRepositoryPlugins(request.directory(), probes);
    }
    UserConfig user = UserConfig.read(probes);
    AgentProfile profile =
        request.option(OpenCodeOptions.AGENT).map(queries::userAgent).orElseGet(user::defaultAgent);
    Optional<String> model = request.model();

    Map<String, Object> permission = new LinkedHashMap<>();
    permission.put("*", "deny");
    // OpenCode asks before it reads these, and here nobody can answer.
    PathRules read =
        new PathRules().allow("*").deny("*.env").deny("*.env.*").allow("*.env.example");
    permission.put("read", read.denyAll(profile.denied("read")).toJson());
    for (String tool : List.of("glob", "grep")) {
      permission.put(tool, new PathRules().allow("*").denyAll(profile.denied(tool)).toJson());
    }
    if (request.access() == Access.WORKSPACE_WRITE) {
      permission.put(
          "edit", EditRules.of(request, major, probes).denyAll(profile.denied("edit")).toJson());
      if (major == Major.V1) {
        model =
            Optional.of(
                FirstMajorGaps.modelThatEditsSafely(
                    model.or(profile::model).or(user::model), user));
      }
    }
    if (!request.extraDirectories().isEmpty()) {
      permission.put("external_directory", PathRules.allowing(request.extraDirectories()));
    }

    Json agent = Json.object("mode", "primary", "permission", permission);
    if (profile.model().isPresent()) {
      agent = agent.with("model", profile.model());
    }
    // Only the CLI's account of a prompt has the files that it refers to filled in.
    if (profile.prompt().isPresent() && request.option(OpenCodeOptions.AGENT).isPresent()) {
      agent =
          agent.with("prompt", "{file:" + config.file("prompt.md", profile.prompt().get()) + "}");
    }
    String name = "agentcli-" + UUID.randomUUID();
    // If the configuration were dropped, version 1 would fall back to the default agent, and 2
    // fail.
    config.merge(
        Json.object(
            "agent",
            Json.object(name, agent),
            "default_agent",
            name,
            "formatter",
            false,
            "lsp",
            false));
    command.arguments("--agent=" + name);
    switchOffServers(major, user, config, command);
    return model;
  }

  /** Keeps out the repository's configuration, and the user's plugins and MCP servers. */
  static void switchOffServers(
      Major major, UserConfig user, RunConfig config, Command.Builder command) {
    command.variable("OPENCODE_DISABLE_PROJECT_CONFIG", "1").variable("OPENCODE_PURE", "1");
    // The user's own policies outrank ours, and version 2 ignores a server that is only half
    // stated.
    Json off =
        major == Major.V1
            ? Json.object("enabled", false)
            : Json.object("type", "local", "command", List.of("disabled"), "enabled", false);
    user.mcpServers().forEach(server -> config.merge(Json.object("mcp", Json.object(server, off))));
    config.merge(
        Json.object(
            "policies",
            Stream.of("plugin.use", "mcp.use")
                .map(action -> Json.object("action", action, "resource", "*", "effect", "deny"))
                .toList()));
  }
}
