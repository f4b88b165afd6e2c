package dev.agentcli.process.sweep;

import dev.agentcli.process.os.Invocation;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A number that a run's processes inherit: 11 random digits for the JVM and 8 for the run. It is in
 * a variable's name, or on Linux in the limit on file locks, which the kernel does not enforce and
 * which survives a cleared environment.
 *
 * @param limits the soft and hard limit that carry it, or none where they cannot
 * @param created when the run began, by {@link System#nanoTime}
 */
public record Mark(long number, List<Long> limits, long created) {
  static final int RLIMIT_LOCKS = 10;

  private static final String VARIABLE = "AGENTCLI_RUN_";
  private static final Pattern IN_ENVIRONMENT = Pattern.compile(VARIABLE + "([1-8]\\d{18})=");

  static List<Long> inEnvironment(String text) {
    if (!text.contains(VARIABLE)) {
      return List.of();
    }
    return IN_ENVIRONMENT.matcher(text).results().map(mark -> Long.valueOf(mark.group(1))).toList();
  }

  /** Each run has a name of its own, so a run inside a run carries both marks. */
  public Invocation addTo(Invocation invocation) {
    return invocation.withVariable(VARIABLE + number, "1");
  }
}
