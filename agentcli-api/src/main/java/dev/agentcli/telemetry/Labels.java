package dev.agentcli.telemetry;

import java.util.Locale;

/** How spans and meters spell a constant. */
final class Labels {
  private Labels() {}

  static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
