package dev.agentcli.engines;

import dev.agentcli.EngineOption;
import dev.agentcli.Json;

/** Claude Code's own settings, for {@code Agent.Builder.option}. */
public final class ClaudeOptions {
  /**
   * An object in the form of {@code settings.json}, which outranks the user's and the repository's
   * files. It is passed in a private file.
   *
   * <p>At {@code READ_ONLY} and {@code WORKSPACE_WRITE}, hooks, plugins and all permissions but
   * {@code deny} and {@code ask} rules are refused.
   */
  public static final EngineOption<Json> SETTINGS =
      new EngineOption<>("claude", "settings", Json.class);

  /** Takes the place of Claude Code's system prompt. The agent's instructions come after it. */
  public static final EngineOption<String> SYSTEM_PROMPT =
      new EngineOption<>("claude", "systemPrompt", String.class);

  private ClaudeOptions() {}
}
