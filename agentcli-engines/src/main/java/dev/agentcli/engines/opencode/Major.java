package dev.agentcli.engines.opencode;

import dev.agentcli.spi.Command;
import dev.agentcli.spi.Installation;

/** The two OpenCodes, which share a command name and little of their arguments. */
enum Major {
  V1,
  V2;

  /** Told from the help, since only version 2 has a shared service to opt out of. */
  static Major of(Installation installation) {
    return installation.flags().contains("--standalone") ? V2 : V1;
  }

  /**
   * Starts a command. Version 2 would otherwise leave a service behind, and ignore our settings.
   */
  static Command.Builder command(Installation installation, String... arguments) {
    Command.Builder command =
        installation.command(arguments).variable("OPENCODE_DISABLE_AUTOUPDATE", "1");
    return of(installation) == V2 ? command.arguments("--standalone") : command;
  }
}
