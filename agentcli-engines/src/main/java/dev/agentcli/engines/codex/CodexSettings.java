package dev.agentcli.engines.codex;

import dev.agentcli.engines.common.plan.Locations;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;

/** Where Codex keeps its configuration and state. */
final class CodexSettings {
  private CodexSettings() {}

  static Path home(Probes probes) {
    return Locations.variable(probes, "CODEX_HOME")
        .orElseGet(() -> Locations.home(probes).resolve(".codex"));
  }

  static String userConfig(Probes probes) {
    return probes.read(home(probes).resolve("config.toml")).orElse("");
  }
}
