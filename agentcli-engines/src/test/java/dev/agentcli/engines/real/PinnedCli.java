package dev.agentcli.engines.real;

import java.io.IOException;
import java.util.Locale;
import java.util.stream.Stream;

/** Every CLI that this tier drives, for the tests that are the same on all of them. */
enum PinnedCli {
  CLAUDE,
  CODEX,
  OPENCODE_1,
  OPENCODE_2,
  COPILOT,
  GEMINI;

  /** All of them, or those that the system property agentcli.only names, between commas. */
  static Stream<PinnedCli> selected() {
    String only = System.getProperty("agentcli.only", "").toUpperCase(Locale.ROOT);
    return only.isEmpty()
        ? Stream.of(values())
        : Stream.of(only.split(",", -1)).map(PinnedCli::valueOf);
  }

  String engine() {
    return name().replaceAll("_\\d", "").toLowerCase(Locale.ROOT);
  }

  CliBench bench() throws IOException, InterruptedException {
    return this == COPILOT || this == GEMINI
        ? new AcpBench(AcpBench.Cli.valueOf(name()))
        : new Bench(RealCli.valueOf(name()));
  }
}
