package dev.agentcli.engines;

import dev.agentcli.EngineOption;

/** OpenCode's own settings, for {@code Agent.Builder.option}. */
public final class OpenCodeOptions {
  /**
   * The OpenCode agent to run, such as "plan". An unknown name never falls back to another agent.
   *
   * <p>At {@code READ_ONLY} and {@code WORKSPACE_WRITE} it must be built in or the user's own. Its
   * prompt, model and deny rules apply, and the access level takes the place of its allow rules.
   */
  public static final EngineOption<String> AGENT =
      new EngineOption<>("opencode", "agent", String.class);

  private OpenCodeOptions() {}
}
