package dev.agentcli.engines.codex;

import dev.agentcli.engines.common.inspect.Outputs;
import dev.agentcli.spi.Installation;
import dev.agentcli.spi.Probes;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Codex's feature switches. Naming one that a version lacks is fatal, so those it has are kept
 * among the installation's flags.
 */
final class CodexFeatures {
  private static final Pattern NAME =
      Pattern.compile("^(\\w+) +(?!removed)\\w.*(true|false) *$", Pattern.MULTILINE);

  /** With it, a provider that cannot be reached is retried until the deadline. */
  static final String ENDLESS_RETRIES = "unbounded_connection_retries";

  static final String SHELL = "shell_tool";

  private CodexFeatures() {}

  /** The flag that turns off each feature in the output of {@code features list}. */
  static List<String> switches(Probes.Output list) {
    List<String> switches =
        NAME.matcher(list.stdout()).results().map(name -> flag(name.group(1))).toList();
    if (switches.isEmpty()) {
      // Going on without the list would leave hooks and plugins on.
      throw Outputs.failure(list, "list Codex's features");
    }
    return switches;
  }

  /** The flags that turn off those of the features that this version has. */
  static List<String> disabling(Installation installation, List<String> features) {
    return features.stream()
        .map(CodexFeatures::flag)
        .filter(installation.flags()::contains)
        .toList();
  }

  private static String flag(String feature) {
    return "--disable=" + feature;
  }
}
