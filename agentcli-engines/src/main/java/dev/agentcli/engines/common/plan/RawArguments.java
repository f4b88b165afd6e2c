package dev.agentcli.engines.common.plan;

import dev.agentcli.RequestRefusedException;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** The host's own arguments for the CLI. */
public final class RawArguments {
  private RawArguments() {}

  /** As {@link #of(Plan, Collection)}. */
  public static List<String> of(Plan plan, String... refused) {
    return of(plan, List.of(refused));
  }

  /**
   * The arguments, to go on the turn's command and on no probe.
   *
   * @param refused the flags that would defeat the access level or the protocol. Each stands for
   *     all that parsers take for it: {@code --a-b} also for {@code --aB=1} and {@code --no-a-b},
   *     and {@code -f} also for {@code -fvalue} and {@code -xf}.
   * @throws RequestRefusedException if one of those is among them
   */
  public static List<String> of(Plan plan, Collection<String> refused) {
    for (String argument : plan.request().arguments()) {
      if (argument.equals("--")) {
        throw refusal(argument);
      }
      for (String flag : refused) {
        if (names(argument.split("=", 2)[0], flag)) {
          throw refusal(flag);
        }
      }
    }
    return plan.request().arguments();
  }

  private static boolean names(String given, String flag) {
    if (flag.matches("-\\w")) {
      return given.matches("(?s)-[A-Za-z]*" + flag.charAt(1) + ".*") || given.equals("-" + flag);
    } else if (!given.startsWith("--") || !flag.startsWith("--")) {
      return given.equals(flag);
    }
    return letters(given).equals(letters(flag));
  }

  private static String letters(String flag) {
    return flag.replaceAll("^--no-|[-_]", "").toLowerCase(Locale.ROOT);
  }

  /** The value is left out, since it may be a secret. */
  private static RequestRefusedException refusal(String flag) {
    return new RequestRefusedException(
        "The argument %s would defeat the access level or the protocol. Leave it out, and use the agent's own setting if there is one"
            .formatted(flag));
  }
}
