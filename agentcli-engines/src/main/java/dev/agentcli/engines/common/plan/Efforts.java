package dev.agentcli.engines.common.plan;

import dev.agentcli.RequestRefusedException;
import java.util.Collection;

/** Refuses an effort that the CLI would drop without a word. */
public final class Efforts {
  private Efforts() {}

  /** Throws unless the effort is among those offered for the model. */
  public static void require(String effort, String model, Collection<String> offered) {
    if (!offered.contains(effort)) {
      String cure =
          offered.isEmpty()
              ? "It has no effort levels, so leave the effort out"
              : "Use one of " + String.join(", ", offered);
      throw new RequestRefusedException(
          "There is no effort '%s' for %s. %s".formatted(effort, model, cure));
    }
  }
}
