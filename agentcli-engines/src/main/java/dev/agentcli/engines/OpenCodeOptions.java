package dev.agentcli.engines;

import dev.agentcli.EngineOption;
import dev.agentcli.Json;

/** OpenCode's own settings, for {@code Agent.Builder.option}. */
public final class OpenCodeOptions {
  /**
   * The OpenCode agent to run, such as "plan". An unknown name never falls back to another agent.
   *
   * <p>At {@code READ_ONLY} and {@code WORKSPACE_WRITE} its prompt, model and deny rules apply, and
   * the access level takes the place of its allow rules.
   */
  public static final EngineOption<String> AGENT =
      new EngineOption<>("opencode", "agent", String.class);

  /**
   * Configuration in the form of {@code opencode.json}, laid over the user's. OpenCode fills in its
   * {@code {env:NAME}} and {@code {file:PATH}} references.
   *
   * <p>At {@code READ_ONLY} and {@code WORKSPACE_WRITE} its allow rules widen nothing, and plugins,
   * policies, MCP servers, formatters and language servers are refused.
   */
  public static final EngineOption<Json> CONFIG =
      new EngineOption<>("opencode", "config", Json.class);

  private OpenCodeOptions() {}
}
