package dev.agentcli;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/**
 * One execution of a prompt. Thread-safe. Close it, or it runs until it ends or its deadline
 * passes.
 *
 * <pre>{@code
 * try (Turn turn = agent.start("Add a test")) {
 *   for (Event event : turn.events()) {
 *     if (event instanceof Event.ToolStarted tool) log.info("{}", tool.name());
 *   }
 *   TurnResult result = turn.result();
 * }
 * }</pre>
 *
 * <p>Interrupting a thread that waits for an event or the result cancels the turn. The wait then
 * lasts until the clean-up is done, and the thread stays interrupted.
 */
public interface Turn extends AutoCloseable {
  /**
   * The events in order. The iterator blocks for the next one, and ends with the turn. A slow
   * consumer slows the CLI and loses nothing.
   *
   * <p>Events have one consumer: a second iterator, or one on a turn that has a listener, throws
   * {@link IllegalStateException}.
   */
  Iterable<Event> events();

  /**
   * The events, for one subscriber in place of the iterator. Cancelling the subscription cancels
   * the turn. It completes however the turn ended, which {@link #result()} tells.
   */
  Flow.Publisher<Event> publisher();

  /**
   * Sends a message into the running turn. The model gets it before its next step.
   *
   * @return whether the model got it. If not, the turn ended first, and the message went nowhere.
   * @throws RequestRefusedException if the text is blank, or the engine cannot be steered
   */
  CompletableFuture<Boolean> steer(String text);

  /**
   * Waits for the end of the turn and its clean-up. The last 32 MiB of unread events are kept for a
   * later reader, who is told by a warning if there were more.
   */
  TurnResult result();

  /** The result, as for {@link #result()}. Cancelling the future cancels the turn. */
  CompletableFuture<TurnResult> future();

  /** What this turn was asked. */
  Prompt prompt();

  /** The session, as soon as the CLI has named it. */
  Optional<Session> session();

  /** Asks the turn to end, and returns at once. A turn that has finished keeps its verdict. */
  void cancel();

  /** Cancels the turn if it still runs, and waits for its clean-up. */
  @Override
  void close();
}
