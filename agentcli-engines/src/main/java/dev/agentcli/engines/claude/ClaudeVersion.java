package dev.agentcli.engines.claude;

import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.spi.Installation;

/** The versions from which Claude Code is known to do what its help does not tell. */
enum ClaudeVersion {
  /** The oldest on which the confined levels are tested. */
  OLDEST(198),
  /** Keeps a prompt as text, and says which prompt a turn is for. */
  MARKED_PROMPTS(248),
  /** Marks its own commands, and withdraws a queued message. */
  CHAT(300),
  /** The oldest that is shown to read no settings of the repository's with another project root. */
  PROJECT_ROOT(358);

  private final int patch;

  ClaudeVersion(int patch) {
    this.patch = patch;
  }

  boolean isIn(Installation installation) {
    return isIn(installation.version());
  }

  boolean isIn(String version) {
    return Help.isAtLeast(version, 2, 1, patch);
  }

  String number() {
    return "2.1." + patch;
  }
}
