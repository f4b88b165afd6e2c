package dev.agentcli.spi;

import dev.agentcli.Capability;
import dev.agentcli.ExitStatus;
import dev.agentcli.Failure;
import dev.agentcli.Json;
import java.util.Set;
import java.util.function.Consumer;

/**
 * One process's dialogue, as a state machine. It does no I/O and never blocks, and its calls are
 * serialised. An exception from it fails the turn as {@code PROTOCOL}.
 */
public interface Protocol {
  /**
   * The process has started, perhaps well ahead of a prompt. Send the handshake, if there is one.
   */
  default void open(Request request, Out out) {}

  /**
   * A turn starts, perhaps before the handshake is answered. Send the prompt. Closing stdin makes
   * it the process's last turn. Otherwise end it with {@link Out#finish}.
   */
  void begin(Request request, Out out);

  /**
   * Whether this process can take the next turn of a conversation, or wait for the first. If not, a
   * new one resumes the session. It is called outside the serial order, so read no changing state.
   */
  default boolean accepts(Request next, Probes probes) {
    return false;
  }

  /**
   * Which changes between turns this process can take in {@link #begin}: {@code MODEL}, {@code
   * EFFORT}, and the levels that it can move between. After any other, a new process resumes.
   */
  default Set<Capability> switches() {
    return Set.of();
  }

  /** Whether this process takes {@link #steer}. */
  default boolean isSteerable() {
    return false;
  }

  /**
   * Sends a message into the running turn, and later says {@link Out#steered}. One that comes too
   * late must never become a turn of its own, even after an interrupt.
   *
   * @param id a UUID
   */
  default void steer(String id, String text, Out out) {
    out.steered(id, false);
  }

  /** The one answer to an {@link Out#ask}. The reason is for the model, and "" if allowed. */
  default void answer(String id, boolean allowed, String reason, Out out) {}

  /**
   * The CLI's plugin or hook has called the {@link HostServer}, perhaps ahead of a prompt.
   *
   * @param reply takes the one reply, now or in a later call to this protocol. It never blocks.
   */
  default void called(String name, Json body, Consumer<Json> reply, Out out) {
    reply.accept(Json.object());
  }

  /**
   * A command that the loop ran has ended, and the CLI gets its result once {@code then} is called.
   * The place to look at what the command left, before a tool of the CLI's can use it.
   */
  default void afterCommand(Out out, Consumer<Out> then) {
    then.accept(out);
  }

  /**
   * The turn is being stopped.
   *
   * @return whether the CLI was asked to stop, and so gets a moment to finish before it is
   *     signalled
   */
  default boolean interrupt(Out out) {
    return false;
  }

  /** A JSON object arrived on stdout. Pass one without a meaning to {@link Out#unknown()}. */
  void record(Json record, Out out);

  /** A line arrived on stderr. The loop has already reported it as an event. */
  default void stderr(String line, Out out) {}

  /**
   * A record was too long or broken. The loop has already reported it as a warning.
   *
   * @return whether it could have been the answer or an error. If so, the turn does not complete
   *     unless a later message takes its place.
   */
  default boolean lost(Loss loss, Out out) {
    return true;
  }

  /**
   * Whether the CLI would now print nothing if a retry had succeeded. Then one rejection of its
   * credentials proves nothing.
   */
  default boolean mayWorkInSilence() {
    return false;
  }

  /**
   * The process has ended and both outputs are drained. Only the CLI's own evidence of a finish
   * makes a completed verdict.
   */
  default Verdict exited(Exit exit, Out out) {
    return exit.withoutEvidence();
  }

  /**
   * What is known of a lost record.
   *
   * @param start its first few hundred characters
   */
  record Loss(String start, long bytes) {}

  /**
   * How the process ended.
   *
   * @param stopped whether the loop ended it, in which case the status says nothing of the turn
   * @param records how many JSON objects it printed
   * @param recognised whether any record of the process gave more than an unknown event
   * @param stderr the end of its standard error
   */
  record Exit(ExitStatus status, boolean stopped, long records, boolean recognised, String stderr) {
    /** The verdict on a process that gave no evidence of how its turn ended. */
    public Verdict withoutEvidence() {
      String said = stderr.isBlank() ? "" : ": " + stderr.strip();
      if (records > 0 && !recognised) {
        return Verdict.failed(
            Failure.Kind.PROTOCOL,
            "None of the CLI's "
                + records
                + " records was recognised. Its format may have changed");
      } else if (records > 0) {
        return Verdict.failed(
            Failure.Kind.INCOMPLETE,
            "The CLI ended with " + status + " before the turn had finished");
      }
      return status.isSuccess()
          ? Verdict.failed(Failure.Kind.PROTOCOL, "The CLI ended without printing a record" + said)
          : Verdict.failed(Failure.Kind.CLI_ERROR, "The CLI ended with " + status + said);
    }
  }
}
