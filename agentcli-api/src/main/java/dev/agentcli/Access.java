package dev.agentcli;

/** What a turn may change. An engine that cannot keep a level refuses the turn. */
public enum Access {
  /**
   * The default. The model changes no file and its tools have no network. No hook or MCP server
   * runs, and no code from the repository's agent configuration.
   */
  READ_ONLY,
  /**
   * As {@link #READ_ONLY}, but the model may change files under the directory and the extra
   * directories: not through a link that leads out, not {@code .git}, and not the engine's
   * configuration. Commands run only inside the engine's own OS sandbox.
   */
  WORKSPACE_WRITE,
  /** No override: what the CLI would do in the user's terminal. */
  AS_CONFIGURED,
  /** Every check that the CLI lets a caller bypass is bypassed. */
  FULL;

  /** Whether this level overrides the user's and the repository's agent configuration. */
  public boolean isConfined() {
    return this == READ_ONLY || this == WORKSPACE_WRITE;
  }
}
