package dev.agentcli.engines.real;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** Every CLI that this tier drives, for the tests that are the same on all of them. */
public enum PinnedCli {
  CLAUDE,
  CODEX,
  OPENCODE_1,
  OPENCODE_2,
  COPILOT,
  GEMINI;

  /** All of them, or those that the system property agentcli.only names, between commas. */
  public static Stream<PinnedCli> selected() {
    String only = System.getProperty("agentcli.only", "").toUpperCase(Locale.ROOT);
    return only.isEmpty()
        ? Stream.of(values())
        : Stream.of(only.split(",", -1)).map(PinnedCli::valueOf);
  }

  public String engine() {
    return name().replaceAll("_\\d", "").toLowerCase(Locale.ROOT);
  }

  /** The name of its install folder, and of its fake. */
  public String prefix() {
    return name().replace("_", "").toLowerCase(Locale.ROOT);
  }

  public boolean speaksOnlyAcp() {
    return this == COPILOT || this == GEMINI;
  }

  public Path executable() {
    return speaksOnlyAcp()
        ? AcpBench.Cli.valueOf(name()).executable()
        : RealCli.valueOf(name()).executable();
  }

  CliBench bench() throws IOException, InterruptedException {
    return speaksOnlyAcp()
        ? new AcpBench(AcpBench.Cli.valueOf(name()))
        : new Bench(RealCli.valueOf(name()));
  }
}
