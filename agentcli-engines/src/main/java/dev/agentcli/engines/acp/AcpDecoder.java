package dev.agentcli.engines.acp;

import dev.agentcli.ContextUse;
import dev.agentcli.Event;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.Session;
import dev.agentcli.ToolCall;
import dev.agentcli.Usage;
import dev.agentcli.engines.common.wire.Forms;
import dev.agentcli.spi.Out;
import dev.agentcli.spi.Protocol;
import dev.agentcli.spi.Verdict;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * What one agent's messages mean. The defaults follow the specification, and a {@code standard}
 * parameter is what the specification alone gives.
 */
public interface AcpDecoder {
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

  /** The unified diff of a call that asks for permission, or "". */
  default String diff(Json tool, String standard) {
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
   * The place to look up what the agent leaves unsaid of a call that has ended. Call {@code then}
   * now or from a later callback. {@link #toolEnd} and the turn's verdict wait for it.
   */
  default void beforeToolEnd(ToolCall call, Out out, Consumer<Out> then) {
    then.accept(out);
  }

  /**
   * As {@link #beforeToolEnd}, before {@link #tokens} and {@link #verdict} judge a prompt's {@code
   * result}. They are asked without it if the turn is stopped or the process ends first.
   */
  default void beforeVerdict(AcpSession session, Json result, Out out, Consumer<Out> then) {
    then.accept(out);
  }

  /** How full the context is by a {@code usage_update}, or empty if that cannot be relied on. */
  default Optional<ContextUse> context(ContextUse standard) {
    return Optional.of(standard);
  }

  /** Puts the form of an {@code elicitation/create} to the host, and gives the reply. */
  default void form(String id, Json params, Out out, BiConsumer<Json, Out> reply) {
    Forms.ask(id, params.string("message"), params.get("requestedSchema"), out, reply);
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

  /** The agent has answered {@code initialize} with this. */
  default void initialized(Json result) {}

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

  /** Whether the history has been or is about to be summarised, which loses the instructions. */
  default boolean hasCompacted() {
    return false;
  }

  default void stderr(String line, Out out) {}
}
