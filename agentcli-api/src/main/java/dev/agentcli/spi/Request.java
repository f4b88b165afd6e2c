package dev.agentcli.spi;

import dev.agentcli.Access;
import dev.agentcli.Attachment;
import dev.agentcli.Capability;
import dev.agentcli.Commands;
import dev.agentcli.EngineOption;
import dev.agentcli.HostTool;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Session;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

/** One turn as the user asked for it. Directories exist, and are given by their real paths. */
public interface Request {
  /** What a turn is for. Each but the first needs a capability, and the last four call no model. */
  enum Task {
    PROMPT,
    /** Run {@link #command()}, with the prompt as its arguments, if the CLI lists it. */
    RUN_COMMAND,
    COMPACT,
    LIST_COMMANDS,
    /** Of the directory. */
    LIST_SESSIONS,
    /** Report the session's past as events. */
    READ_HISTORY,
    DELETE_SESSION
  }

  Task task();

  /** The name for {@link Task#RUN_COMMAND}. */
  Optional<String> command();

  /** For a fork: the id of the first message of the user's that it leaves out. */
  Optional<String> forkBefore();

  /** Whether the agent may ask questions. If not, do not offer it the tool for that. */
  boolean hasQuestionHandler();

  /**
   * The text with any text attachments after it, and no lone surrogates. Send it on stdin, never as
   * an argument. It is "" when a conversation's process is started ahead of its first turn.
   */
  String prompt();

  /** The capabilities without which this turn cannot be honoured. */
  Set<Capability> needs();

  /** The variables that the host set itself. They outrank any file of the CLI's. */
  Map<String, String> variables();

  Path directory();

  List<Path> extraDirectories();

  Access access();

  Optional<String> model();

  Optional<String> effort();

  /** Standing instructions. Like the prompt, they never go in an argument. */
  Optional<String> instructions();

  /** The session to resume or fork. It is this engine's. */
  Optional<Session> session();

  boolean isFork();

  <T> Optional<T> option(EngineOption<T> option);

  /** Whether more turns may follow, so that the process should stay warm if it can. */
  boolean isConversation();

  /** Whether the user wants deltas. */
  boolean isStreaming();

  /** Whether there is a handler, so that what the level does not allow goes to {@link Out#ask}. */
  boolean hasApprovalHandler();

  /**
   * The named commands, as argument lists in which a last "*" stands for any more. To allow them,
   * pass each shell call that the level does not allow to {@link Out#ask}, which does the matching.
   */
  List<List<String>> allowedCommands();

  /** Whether the model may run commands at a confined level. */
  Commands commands();

  /**
   * For planning: has the loop run the model's commands, and says whether it will. It does at a
   * confined level, with a sandbox, named commands or an approval handler. {@link #mcpServers()}
   * then has the tool {@link HostServer#SHELL} for all the process's turns. Keep the CLI's own
   * shell off. If the rules are known only once the CLI runs, call it again from a probe, before a
   * turn's first command.
   *
   * @throws dev.agentcli.RequestRefusedException if commands are required and there is no sandbox
   */
  boolean offerShell(CommandRules rules);

  /** Whether {@link #offerShell} said yes for this process. */
  boolean hasShell();

  /**
   * For a CLI with a sandbox of its own: what that must hold this turn's commands to. The loop then
   * reports the links and repositories that they make.
   */
  Sandbox.Policy commandPolicy(CommandRules rules);

  /** Whether tools may use the network at a confined level. */
  boolean allowsNetwork();

  /**
   * The servers to add, whose tools need no approval. One that does not start fails the turn. If
   * there are host tools, the last is {@link HostServer#toolServer()}.
   */
  List<McpServer> mcpServers();

  /** The servers without that of the host tools, for a protocol that uses {@link Out#mcp}. */
  List<McpServer> externalMcpServers();

  /** The host's tools. Have the CLI offer them to the model directly, with no search step. */
  List<HostTool> hostTools();

  /**
   * Whether every tool call must pass {@link Out#beforeTool}. Make sure that the CLI's hook is in
   * force before the prompt is sent, and that a call does not run if that hook fails.
   */
  boolean hasBeforeTool();

  /**
   * The time limit to give the CLI for an MCP call or a hook. It lies beyond the turn's own, and
   * its milliseconds fit an {@code int}.
   */
  Duration callTimeout();

  /**
   * Where the process reaches the host. It is opened on the first call, and is the same for all of
   * a process's turns. Under {@code Agent.check()} its port is 0, and nothing is opened.
   */
  HostServer hostServer();

  /**
   * The host's own arguments, for the turn's command and for no probe. Refuse by name those that
   * would defeat the access level or the protocol.
   */
  List<String> arguments();

  /**
   * The JSON Schema of the answer, with an object at its root and no {@code $schema}. The loop
   * validates a completed verdict's text against it.
   */
  Optional<Json> schema();

  /** The images and PDFs. */
  List<Attachment> attachments();

  /** The cap on the turn's cost. The loop also enforces it on the usage that is reported. */
  Optional<BigDecimal> maxCost();

  /** The cap on the turn's tokens. The loop enforces it, so report usage after each response. */
  OptionalLong maxTokens();

  /** The cap on the turn's tool calls. The loop enforces it as they are reported. */
  OptionalInt maxSteps();

  /** Whether reads must stay in the directories, and their instruction files from the model. */
  boolean isUntrusted();

  /** Whether the CLI must keep no transcript. */
  boolean isEphemeral();
}
