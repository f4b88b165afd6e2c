package dev.agentcli.engines.acp;

import java.time.Duration;

/**
 * What is constant about an agent.
 *
 * @param commandMarks the characters that make a prompt a command, if it starts with one
 * @param settleTime how long to wait for updates that follow the prompt's response. Every turn pays
 *     it. A turn with no answer yet waits longer in any case.
 */
public record AcpTraits(Counting counting, String commandMarks, Duration settleTime) {
  /** For an agent that nothing is known of. */
  public static final AcpTraits STANDARD =
      new AcpTraits(Counting.TURN, "/", Duration.ofMillis(100));

  /** For an agent that sends no update after the prompt's response. */
  public static final AcpTraits ORDERLY = new AcpTraits(Counting.TURN, "/", Duration.ZERO);

  /** What the token counts in a prompt's response cover. */
  public enum Counting {
    TURN,
    /** The turn's last model response. A turn with more is marked as partial. */
    LAST_STEP,
    /** Every turn that this process has run. */
    PROCESS
  }

  public AcpTraits withCounting(Counting other) {
    return new AcpTraits(other, commandMarks, settleTime);
  }

  public AcpTraits withCommandMarks(String marks) {
    return new AcpTraits(counting, marks, settleTime);
  }
}
