package dev.agentcli.engines.claude;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where an administrator's settings are. */
final class ManagedSettings {
  private ManagedSettings() {}

  /** The machine's files, and the one in which Claude Code keeps an organisation's settings. */
  static List<Path> files(Probes probes) {
    Path folder =
        PathText.parse(
            switch (probes.machine().system()) {
              case WINDOWS -> "C:\\Program Files\\ClaudeCode";
              case MAC -> "/Library/Application Support/ClaudeCode";
              case LINUX, OTHER -> "/etc/claude-code";
            });
    List<Path> files = new ArrayList<>(List.of(folder.resolve("managed-settings.json")));
    probes.list(folder.resolve("managed-settings.d")).stream()
        .filter(file -> PathText.name(file).matches("(?s)[^.].*\\.json"))
        .forEach(files::add);
    files.add(ClaudeSettings.userFolder(probes).resolve("remote-settings.json"));
    return files;
  }
}
