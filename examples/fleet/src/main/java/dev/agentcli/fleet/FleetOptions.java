package dev.agentcli.fleet;

import picocli.CommandLine.Option;

/** Where workers and submissions meet. */
final class FleetOptions {
  @Option(names = "--server", paramLabel = "HOST:PORT", description = "Default: ${DEFAULT-VALUE}.")
  String server = "127.0.0.1:7233";

  @Option(names = "--queue", description = "The fleet's task queue. Default: ${DEFAULT-VALUE}.")
  String queue = "fleet";
}
