package dev.agentcli;

import java.util.Optional;
import java.util.concurrent.CompletionStage;

/**
 * A request to run a tool call that the access level does not allow by itself. Thread-safe. Answer
 * now or later, from any thread; the first answer counts. The wait counts towards the turn's
 * timeout and not towards its idle timeout.
 *
 * <pre>{@code
 * builder.approvals(request -> {
 *   if (request.call().kind() == ToolCall.Kind.EDIT) request.allow();
 *   else request.deny("Only edits are allowed");
 * });
 * }</pre>
 */
public interface Approval {
  /** The kind, the command and the paths. An allowed command may run unconfined. */
  ToolCall call();

  /** For an edit, the change as the CLI describes it. */
  Optional<String> diff();

  /** Why the model or the CLI asks. */
  Optional<String> reason();

  /** Completes if the request is void before it is answered, as when the turn is cancelled. */
  CompletionStage<Void> withdrawn();

  void allow();

  /**
   * Allows this call, and without asking the same again in this session of this agent: the same
   * command, the same tool on the same paths, or the same MCP tool. Nothing is saved to disk.
   */
  void allowForSession();

  /** Denies the call. The model is told the reason where the CLI can pass one on. */
  void deny(String reason);

  /** Denies the call and ends the turn as {@code PERMISSION_DENIED}. */
  void abort();
}
