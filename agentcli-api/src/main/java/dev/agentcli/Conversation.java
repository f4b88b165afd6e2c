package dev.agentcli;

import java.util.List;
import java.util.Optional;

/**
 * The turns of one session, one at a time, on a warm process where the engine allows it.
 * Thread-safe. Close it, or it keeps the {@link Hold} on its session, and its process until that
 * has been idle.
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

  /** Sets the model of the next turns. */
  void model(String model);

  /** Sets the reasoning effort of the next turns. */
  void effort(String effort);

  /**
   * Sets the level of the next turns. Settings that mean nothing at it, such as an approval handler
   * at {@code FULL}, rest until the level changes again.
   */
  void access(Access access);

  /** Has the CLI replace the context by a summary. This is a turn, and may call the model. */
  TurnResult compact();

  /**
   * The commands and skills that {@link Prompt#command} can run. No model is called.
   *
   * @throws BusyException while a turn runs
   */
  List<SlashCommand> commands();

  /** {@code DEFERRED} while open, and then the weakest evidence of all its processes. */
  Cleanup cleanup();

  /** Cancels a running turn, ends the process and waits for the clean-up. */
  @Override
  void close();
}
