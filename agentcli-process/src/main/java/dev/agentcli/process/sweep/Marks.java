package dev.agentcli.process.sweep;

import java.security.SecureRandom;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The marks of one JVM. A hard limit cannot be raised, so inside another JVM's run it stays that
 * run's mark, and ours is a lower number in the soft limit.
 */
public final class Marks {
  private static final long RUNS = 100_000_000L;
  private static final long NESTED_HOSTS = 10_000_000_000L;
  private static final long OUTERMOST_HOSTS = 2 * NESTED_HOSTS;
  private static final long END_OF_HOSTS = 9 * NESTED_HOSTS;

  private final long inherited;
  private final long host;
  private final AtomicLong runs = new AtomicLong();

  /** Takes the JVM's own hard limit, or 0 where limits cannot be read. */
  public Marks(long inherited) {
    this.inherited = inherited;
    Random random = new SecureRandom();
    host =
        inherited == ProcTable.UNLIMITED
            ? random.nextLong(OUTERMOST_HOSTS, END_OF_HOSTS)
            : random.nextLong(NESTED_HOSTS, OUTERMOST_HOSTS);
  }

  static boolean couldBeMark(long limit) {
    return limit >= NESTED_HOSTS * RUNS;
  }

  /** The digits that every mark of this JVM starts with. */
  public String host() {
    return Long.toString(host);
  }

  public Mark next() {
    long number = host * RUNS + runs.getAndIncrement() % RUNS;
    long hard = inherited == ProcTable.UNLIMITED ? number : inherited;
    return new Mark(number, number <= hard ? List.of(number, hard) : List.of(), System.nanoTime());
  }
}
