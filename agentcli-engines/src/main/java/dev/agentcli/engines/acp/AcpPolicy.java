package dev.agentcli.engines.acp;

import dev.agentcli.Access;
import dev.agentcli.Capability;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.SlashCommand;
import dev.agentcli.ToolCall;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** What we ask of one agent, and what we allow it. The defaults follow the specification. */
public interface AcpPolicy {
  /** What becomes of a request for permission. */
  enum Decision {
    ALLOW,
    DENY,
    /** Left to the named commands and the handler. With neither, it is denied. */
    ASK
  }

  /**
   * A setting that the session must have, or else no prompt is sent.
   *
   * @param option the id or the category of a configuration option
   * @param otherwise the turn's failure if the agent does not take the value
   */
  record Choice(String option, String value, Failure.Kind otherwise) {
    public static Choice mode(String id) {
      return new Choice("mode", id, Failure.Kind.CLI_ERROR);
    }

    public static Choice model(String id) {
      return new Choice("model", id, Failure.Kind.MODEL_UNAVAILABLE);
    }

    public static Choice effort(String level) {
      return new Choice("thought_level", level, Failure.Kind.MODEL_UNAVAILABLE);
    }
  }

  /** As {@link Protocol#accepts}, so read no changing state. */
  default boolean accepts(Request next, Probes probes) {
    return true;
  }

  /**
   * The parameters of a request that we send: {@code initialize}, {@code session/new}, {@code
   * session/resume}, {@code session/load}, {@code session/fork} or {@code session/prompt}.
   */
  default Json params(String method, Json standard) {
    return standard;
  }

  /** The id of the sign-in to select with {@code authenticate}, or "" to send none. */
  default String signInMethod() {
    return "";
  }

  /**
   * Makes the fork of {@link Request#forkBefore}, for which the protocol has no way. Call {@code
   * made} with the new session's id, or abort.
   */
  default void forkBefore(AcpSession session, Out out, BiConsumer<String, Out> made) {
    out.abort(AcpErrors.lacking("fork at a message"));
  }

  /** Another way to the updates of a session's history, for when the agent fails to load it. */
  default Optional<Function<Probes, List<Json>>> recovery() {
    return Optional.empty();
  }

  /** The servers to name when the session is opened. */
  default List<McpServer> mcpServers(Request request) {
    return request.mcpServers();
  }

  /** The settings to make, in order. They are checked again before each prompt. */
  default List<Choice> choices(Request request) {
    return Stream.concat(
            request.model().map(Choice::model).stream(),
            request.effort().map(Choice::effort).stream())
        .toList();
  }

  /**
   * The last step of a process's start, as for waiting until its MCP servers have started. Call
   * {@code ready} now or from a later callback, or abort.
   */
  default void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    ready.accept(out);
  }

  /** As {@link #prepare}, before each prompt, as for checking that the servers still run. */
  default void beforePrompt(AcpSession session, Out out, Consumer<Out> ready) {
    ready.accept(out);
  }

  /**
   * What goes ahead of a process's first prompt, for an agent with no channel of its own; or "".
   */
  default String instructions() {
    return "";
  }

  /**
   * Those of the agent's commands that the host may run. A command can change a mode or grant
   * permissions, so a confined turn gets none unless it is known not to.
   */
  default List<SlashCommand> commands(List<SlashCommand> announced, Request request) {
    return request.access().isConfined() ? List.of() : announced;
  }

  /** The search for commands to offer in place of those that the agent announces, if any. */
  default Optional<Function<Probes, List<CommandTemplate>>> templates(Request request) {
    return Optional.empty();
  }

  /** Whether an announced command named "compact" would run in place of the compaction. */
  default boolean prefersCommandToCompaction() {
    return false;
  }

  /** As {@link Protocol#switches}: the changes that {@link #choices} make. */
  default Set<Capability> switches() {
    return Set.of();
  }

  /** As {@link Protocol#isSteerable}. The protocol itself has no way. */
  default boolean isSteerable() {
    return false;
  }

  /** As {@link Protocol#steer}, while a prompt has been sent and has no response. */
  default void steer(AcpSession session, String id, String text, Out out) {
    out.steered(id, false);
  }

  /** As {@link Protocol#called}. */
  default void called(String name, Json body, Consumer<Json> reply, Out out) {
    reply.accept(Json.object());
  }

  /** As {@link #prepare}, before each {@link #decide}, as for looking at the call's paths. */
  default void beforeDecision(ToolCall call, Out out, Consumer<Out> ready) {
    ready.accept(out);
  }

  /**
   * Decides on a request for permission.
   *
   * @param params those of the {@code session/request_permission}
   */
  default Decision decide(ToolCall call, Json params, Request request) {
    return request.access() == Access.FULL ? Decision.ALLOW : Decision.ASK;
  }

  /** What the model is told of a call that {@link #decide} has just denied, or "". */
  default String reasonForDenial(ToolCall call) {
    return "";
  }

  /** As {@link #prepare}, between an {@link Decision#ALLOW} and the agent's hearing of it. */
  default void beforeAllowing(ToolCall call, Out out, Consumer<Out> ready) {
    ready.accept(out);
  }

  /** As {@link Protocol#afterCommand}. */
  default void afterCommand(Out out, Consumer<Out> then) {
    then.accept(out);
  }
}
