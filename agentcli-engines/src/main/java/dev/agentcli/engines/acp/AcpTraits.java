package dev.agentcli.engines.acp;

import java.time.Duration;

/**
 * What is constant about an agent.
 *
 * @param commandMarks the characters that make a prompt a command, if it starts with one
 * @param settleTime how long to wait for updates that follow the prompt's response. Every turn pays
 *     it. A turn with no answer yet waits longer in any case.
 * @param stopsAtDenial whether it ends a prompt in which a call is denied, without asking the model
 *     again. The turn then goes on with another prompt, which names the denials.
 */
public record AcpTraits(
    Counting counting, String commandMarks, Duration settleTime, boolean stopsAtDenial) {
  /** For an agent that nothing is known of. */
  public static final AcpTraits STANDARD =
      new AcpTraits(Counting.TURN, "/", Duration.ofMillis(100), false);

  /** For an agent that sends no update after the prompt's response. */
  public static final AcpTraits ORDERLY = new AcpTraits(Counting.TURN, "/", Duration.ZERO, false);

  /** What the token counts in a prompt's response cover. */
  public enum Counting {
    TURN,
    /** The turn's last model response. A turn with more is marked as partial. */
    LAST_STEP,
    /** Every turn that this process has run. */
    PROCESS
  }

  public AcpTraits withCounting(Counting other) {
    return new AcpTraits(other, commandMarks, settleTime, stopsAtDenial);
  }

  public AcpTraits withCommandMarks(String marks) {
    return new AcpTraits(counting, marks, settleTime, stopsAtDenial);
  }

  public AcpTraits stoppingAtDenial() {
    return new AcpTraits(counting, commandMarks, settleTime, true);
  }
}
