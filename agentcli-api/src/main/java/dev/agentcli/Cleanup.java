package dev.agentcli;

import java.util.List;

/**
 * How sure it is that every process of a turn has ended.
 *
 * @param pids the processes known to remain; empty unless {@code UNCONFIRMED}
 * @param reason why the evidence is weaker than {@code CONFIRMED}, or empty
 */
public record Cleanup(Evidence evidence, List<Long> pids, String reason) {
  /** The strength of the claim. */
  public enum Evidence {
    /** The kernel says that no process is left, or none was started. */
    CONFIRMED,
    /** A search found none. */
    SWEPT,
    /** Some remain, or could not be looked for. */
    UNCONFIRMED
  }

  public Cleanup {
    pids = List.copyOf(pids);
  }

  public static Cleanup confirmed() {
    return new Cleanup(Evidence.CONFIRMED, List.of(), "");
  }

  public static Cleanup swept(String reason) {
    return new Cleanup(Evidence.SWEPT, List.of(), reason);
  }

  public static Cleanup unconfirmed(List<Long> pids, String reason) {
    return new Cleanup(Evidence.UNCONFIRMED, pids, reason);
  }

  /** The yes or no: true unless {@code UNCONFIRMED}. */
  public boolean isClean() {
    return evidence != Evidence.UNCONFIRMED;
  }

  @Override
  public String toString() {
    return isClean() ? evidence.name() : evidence + " " + pids + ": " + reason;
  }
}
