package dev.agentcli;

import java.util.Optional;

/**
 * The turns of one session, one at a time, on a warm process where the engine allows it.
 * Thread-safe. Close it, or it keeps its {@link Hold}, and its process until that has been idle.
 *
 * <pre>{@code
 * try (Conversation chat = agent.open()) {
 *   chat.run("Read the parser");
 *   chat.run("Now explain its errors");
 * }
 * }</pre>
 *
 * <p>After a crash, a cancel, a deadline or the idle limit, the next turn resumes the session in a
 * new process. A turn that starts while another runs throws {@link BusyException}.
 */
public interface Conversation extends TurnRunner, AutoCloseable {
  /** The session with its totals, once a turn has named it. */
  Optional<Session> session();

  /** {@code DEFERRED} while open, and then the weakest evidence of all its processes. */
  Cleanup cleanup();

  /** Cancels a running turn, ends the process and waits for the clean-up. */
  @Override
  void close();
}
