package dev.agentcli.engines.acp;

import dev.agentcli.Access;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.McpServer;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Probes;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Request;
import dev.agentcli.spi.Verdict;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Where one agent differs from the Agent Client Protocol, or says more than it. The defaults follow
 * the specification. An instance serves one process. A {@code standard} parameter is what the
 * specification alone gives.
 */
public interface AcpDialect {
  /** What the token counts in a prompt's response cover. */
  enum Counting {
    TURN,
    /** The turn's last model response. A turn with more is marked as partial. */
    LAST_STEP,
    /** Every turn that this process has run. */
    PROCESS
  }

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

  /**
   * An attempt that failed and is being made again.
   *
   * @param continues whether its text stands, and the next attempt goes on from there
   */
  record Retry(Failure cause, Optional<Duration> delay, boolean continues) {
    public Retry(Failure cause, Optional<Duration> delay) {
      this(cause, delay, false);
    }
  }

  /** How a tool call ended, and the changes that it made to files. */
  record ToolEnd(
      boolean failed,
      String output,
      OptionalInt exitCode,
      Map<String, Event.FileChanged.Change> changes) {}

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
   * The last step before a process's first prompt, as for checking that MCP servers have started.
   * Call {@code ready} now or from a later hook, or abort.
   */
  default void prepare(AcpSession session, Out out, Consumer<Out> ready) {
    ready.accept(out);
  }

  /**
   * What goes ahead of a process's first prompt, for an agent with no channel of its own; or "".
   */
  default String instructions() {
    return "";
  }

  /**
   * How long after {@link #prepare} the first prompt must wait, for what the agent does not signal.
   */
  default Duration startPause(Request request) {
    return Duration.ZERO;
  }

  /** The characters that make a prompt a command, if it starts with one. */
  default String commandMarks() {
    return "/";
  }

  /** A prompt is about to be sent. */
  default void begin() {}

  /** Takes a notification of the agent's own, at any time, and returns false if it is unknown. */
  default boolean notification(String method, Json params, Out out) {
    return false;
  }

  /**
   * Whether this notification of the agent's own ends a message, which no later retry then voids.
   */
  default boolean endsMessage(Json params) {
    return false;
  }

  /** Sees each update of a turn after {@link #retry}, and returns true if it has dealt with it. */
  default boolean intercept(Json update, Out out) {
    return false;
  }

  /** The retry that an update announces, or that it is the first sign of. */
  default Optional<Retry> retry(Json update) {
    return Optional.empty();
  }

  /** The subagent that an update comes from: the call that started it, else its session; or "". */
  default String child(Json update) {
    return "";
  }

  /**
   * Describes a call.
   *
   * @param tool its fields so far, with its first title as {@code name} if it has no other
   */
  default ToolCall toolCall(Json tool, ToolCall standard) {
    return standard;
  }

  /** Describes a call's end. The changes of one that failed are not reported. */
  default ToolEnd toolEnd(Json tool, ToolCall call, ToolEnd standard, Out out) {
    return standard;
  }

  /** Whether a request for permission must wait for a later update, which describes its call. */
  default boolean isPremature(Json params) {
    return false;
  }

  /**
   * Decides on a request for permission.
   *
   * @param params those of the {@code session/request_permission}
   */
  default Decision decide(ToolCall call, Json params, Request request) {
    return request.access() == Access.FULL ? Decision.ALLOW : Decision.ASK;
  }

  default Counting counting() {
    return Counting.TURN;
  }

  /** The token counts in a prompt's result. */
  default Usage tokens(Json result, Usage standard) {
    return standard;
  }

  /** What a resumed or forked session had cost, which the agent's running total includes. */
  default Optional<BigDecimal> earlierCost(Session session) {
    return session.usage().costUsd().filter(cost -> !session.usage().partial());
  }

  /**
   * Whether this error, to the request for a session, only means that the agent is slow to start.
   */
  default boolean isStillStarting(Json error) {
    return false;
  }

  /** Classifies the {@code error} with which the agent answered this method. */
  default Failure failure(String method, Json error, Failure standard) {
    return standard;
  }

  /** Judges a turn whose prompt has a {@code result}. */
  default Verdict verdict(Json result, Verdict standard, Out out) {
    return standard;
  }

  /** Judges a process that ended before it answered the prompt. */
  default Verdict exited(Protocol.Exit exit, Verdict standard) {
    return standard;
  }

  /**
   * How long to wait for updates that follow the prompt's response. Every turn pays it, so give
   * zero for an agent that keeps its order. A turn with no answer yet waits longer in any case.
   */
  default Duration settleTime() {
    return Duration.ofMillis(100);
  }

  default void stderr(String line, Out out) {}
}
