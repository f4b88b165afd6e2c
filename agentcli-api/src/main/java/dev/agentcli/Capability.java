package dev.agentcli;

/** Something that an installed engine can honour. A turn that needs anything else is refused. */
public enum Capability {
  READ_ONLY,
  WORKSPACE_WRITE,
  AS_CONFIGURED,
  FULL,
  MODEL,
  EFFORT,
  INSTRUCTIONS,
  EXTRA_DIRECTORIES,
  RESUME,
  FORK,
  MODEL_LIST,
  /** Text as it is produced. */
  STREAMING,
  /** An approval handler. */
  APPROVALS,
  /** One process for many turns. Without it a conversation resumes a process for each. */
  WARM,
  NAMED_COMMANDS,
  NETWORK,
  /** Typed answers and raw schemas. */
  SCHEMA,
  /** Image attachments. Text attachments work on every engine. */
  IMAGES,
  PDFS,
  MCP_SERVERS,
  /** {@link HostTool}s. */
  HOST_TOOLS,
  /** A hook that sees every tool call before it runs. */
  BEFORE_TOOL,
  /** Any command line at the confined levels, held to the level by the operating system. */
  COMMANDS,
  /** Raw arguments for the CLI. */
  ARGUMENTS,
  COST_CAP,
  TOKEN_CAP,
  STEP_CAP,
  UNTRUSTED,
  EPHEMERAL,
  /** {@link Turn#steer}. */
  STEERING,
  /** A handler for questions. */
  QUESTIONS,
  SESSION_LIST,
  SESSION_HISTORY,
  SESSION_DELETE,
  /** A fork before an earlier message. */
  FORK_AT,
  /** Listing commands and skills, and running one. */
  SLASH_COMMANDS,
  /** {@link Conversation#compact}. */
  COMPACT,
  /** It reports how full the context is. */
  CONTEXT_GAUGE,
  /** It reports a subscription's windows. */
  QUOTA_GAUGE;

  /** The capability that running at this level needs. */
  public static Capability of(Access access) {
    return switch (access) {
      case READ_ONLY -> READ_ONLY;
      case WORKSPACE_WRITE -> WORKSPACE_WRITE;
      case AS_CONFIGURED -> AS_CONFIGURED;
      case FULL -> FULL;
    };
  }
}
