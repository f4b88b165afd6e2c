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
    Command.Builder command = bare(installation).arguments(arguments);
    return of(installation) == V2 ? command.arguments("--standalone") : command;
  }

  /** Starts the ACP server, which never uses the shared service. */
  static Command.Builder server(Installation installation) {
    return bare(installation).arguments("acp");
  }

  private static Command.Builder bare(Installation installation) {
    // It would believe PWD over its real directory.
    return installation.command().variable("OPENCODE_DISABLE_AUTOUPDATE", "1").unsetVariable("PWD");
  }
}
