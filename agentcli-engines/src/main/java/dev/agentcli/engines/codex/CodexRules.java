package dev.agentcli.engines.codex;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Probes;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The files of command rules in one of Codex's folders. They are programs, which only Codex runs.
 */
final class CodexRules {
  private static final Pattern RESTRICTION = Pattern.compile("[\"'](forbidden|prompt|deny)[\"']");

  private CodexRules() {}

  static List<Path> in(Path folder, Probes probes) {
    return probes.list(folder.resolve("rules")).stream()
        .filter(file -> PathText.name(file).endsWith(".rules"))
        .toList();
  }

  /** Those that do more than allow, and so must not be left out. */
  static List<Path> restricting(Path folder, Probes probes) {
    return in(folder, probes).stream()
        .filter(file -> RESTRICTION.matcher(probes.read(file).orElse("")).find())
        .toList();
  }
}
