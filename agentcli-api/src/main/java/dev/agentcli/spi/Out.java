package dev.agentcli.spi;

import dev.agentcli.Failure;
import dev.agentcli.Json;
import dev.agentcli.ToolCall;
import dev.agentcli.ToolDecision;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * What a {@link Protocol} can do. No method blocks. Use it only during the call that supplied it.
 * Events get the record being handled as their raw record.
 *
 * <p>Only agentcli implements this interface, and methods will be added.
 */
public interface Out extends Report {
  /**
   * Names the session; repeats and "" are ignored. If a resume is given another id, the CLI has
   * started afresh, and the turn is aborted as {@code SESSION_NOT_FOUND}.
   */
  void session(String id);

  /**
   * Asks whether a tool call may run. {@link Protocol#answer} follows exactly once, unless it is
   * withdrawn. Named commands are allowed, and with no handler all else is denied.
   *
   * @param call for a shell, the command without the CLI's wrapper, and as its path the directory
   *     that it would run in if the model chose one
   * @param diff the change, for an edit; or ""
   * @param reason the model's or the CLI's; or ""
   */
  void ask(String id, ToolCall call, String diff, String reason);

  /**
   * Puts a call to the host's hook, and calls back exactly once, unless it is withdrawn. With no
   * hook it proceeds. The loop reports the decision and any denial. If the CLI cannot take a
   * changed input, deny the call.
   */
  void beforeTool(String id, ToolCall call, BiConsumer<ToolDecision, Out> callback);

  /**
   * Serves one MCP message for the host's tools, for a CLI that sends those over its pipes. The
   * response is {@link Json#MISSING} for a notification, and for a call that the CLI cancelled.
   */
  void mcp(Json message, BiConsumer<Json, Out> callback);

  /**
   * Puts questions to the host, and calls back exactly once, unless they are withdrawn: with the
   * answers to each field in order, or with none if the host declined or has no handler.
   */
  void question(
      String id, List<Field> fields, BiConsumer<Optional<List<List<String>>>, Out> callback);

  /**
   * Says whether the model got the message of a {@link Protocol#steer}. At the turn's end it has
   * not.
   */
  void steered(String id, boolean taken);

  /** The CLI no longer waits for this answer or decision. */
  void withdraw(String id);

  void retry(String reason, Optional<Duration> delay);

  /**
   * As {@link #retry(String, Optional)}. A CLI may retry with rejected credentials for minutes, so
   * the loop ends the turn if such failures go on and the model says nothing in between.
   */
  void retry(Failure cause, Optional<Duration> delay);

  /** A view whose events belong to the subagent that this tool call started. */
  @Override
  Out within(String toolCallId);

  /** Queues text for stdin, as exact UTF-8. No line end is added. */
  void send(String text);

  /** Closes stdin once the queued text is written. */
  void closeStdin();

  /**
   * Calls back after the delay, in the protocol's serial order, unless the turn or the process has
   * ended by then. A callback that was set ahead of a turn lasts into it.
   */
  void after(Duration delay, Consumer<Out> callback);

  /**
   * Does work that needs the world, such as reading a file, on another thread, and calls back with
   * its result as {@link #after} does. The work must touch no changing state of the protocol.
   */
  <T> void probe(Function<Probes, T> work, BiConsumer<T, Out> callback);

  /**
   * Says whether the final record has been seen. While it has, a CLI that lingers is ended after a
   * short grace, and the verdict stands.
   */
  void expectExit(boolean expected);

  /**
   * Gives the verdict, which outranks {@link Protocol#exited}. In a conversation whose stdin is
   * open the turn ends here and the process stays warm. Otherwise stdin is closed and the exit
   * expected, and a later verdict replaces this one.
   */
  void finish(Verdict verdict);

  /** Finishes the turn as completed, with the last message, or the deltas of one, as its answer. */
  void completed();

  /** Finishes the turn as failed. */
  default void failed(Failure.Kind kind, String message) {
    finish(Verdict.failed(kind, message));
  }

  /** Finishes the turn with this failure, such as one from {@link ProviderErrors}. */
  default void failed(Failure failure) {
    finish(new Verdict.Failed(failure));
  }

  /** Ends the turn now with this failure, and stops the CLI. */
  void abort(Failure failure);
}
