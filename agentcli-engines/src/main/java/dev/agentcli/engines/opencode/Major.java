package dev.agentcli.engines.opencode;

import dev.agentcli.engines.common.inspect.Help;
import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The two OpenCodes, which share a command name and little of their arguments. */
enum Major {
  V1,
  V2;

  /** Told from the help, since only version 2 has a shared service to opt out of. */
  static Major of(Installation installation) {
    return installation.flags().contains("--standalone") ? V2 : V1;
  }

  /** Whether this is a build of version 1 whose ACP server has no effort for "no variant". */
  static boolean alwaysPicksVariant(Installation installation) {
    return of(installation) == V1 && !Help.isAtLeast(installation.version(), 1, 19, 5);
  }

  /** The flag that answers every question of {@code run} with yes, which has had two names. */
  static Optional<String> approvingFlag(Set<String> flags) {
    return Stream.of("--auto", "--dangerously-skip-permissions")
        .filter(flags::contains)
        .findFirst();
  }

  /**
   * Starts a command. Version 2 would otherwise leave a service behind, and ignore our settings.
   */
  static Command.Builder command(Installation installation, String... arguments) {
    Command.Builder command = bare(installation).arguments(arguments);
    return of(installation) == V2 ? command.arguments("--standalone") : command;
  }

  /** Starts the ACP server, which never uses the shared service. */
  static Command.Builder server(Installation installation) {
    return bare(installation).arguments("acp");
  }

  /** Starts a command that has nothing to do with the shared service. */
  static Command.Builder bare(Installation installation) {
    // It would believe PWD over its real directory.
    return installation.command().variable("OPENCODE_DISABLE_AUTOUPDATE", "1").unsetVariable("PWD");
  }
}
