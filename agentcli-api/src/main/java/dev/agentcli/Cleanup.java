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
    UNCONFIRMED,
    /** The process stays warm for the next turn. Its conversation has the evidence once closed. */
    DEFERRED
  }

  public Cleanup {
    pids = List.copyOf(pids);
  }

  public static Cleanup confirmed() {
    return new Cleanup(Evidence.CONFIRMED, List.of(), "");
  }

  public static Cleanup deferred() {
    return new Cleanup(Evidence.DEFERRED, List.of(), "the conversation is open");
  }

  public static Cleanup swept(String reason) {
    return new Cleanup(Evidence.SWEPT, List.of(), reason);
  }

  public static Cleanup unconfirmed(List<Long> pids, String reason) {
    return new Cleanup(Evidence.UNCONFIRMED, pids, reason);
  }

  /** The yes or no: true if {@code CONFIRMED} or {@code SWEPT}. */
  public boolean isClean() {
    return evidence == Evidence.CONFIRMED || evidence == Evidence.SWEPT;
  }

  @Override
  public String toString() {
    return evidence != Evidence.UNCONFIRMED
        ? evidence.name()
        : evidence + " " + pids + ": " + reason;
  }
}
