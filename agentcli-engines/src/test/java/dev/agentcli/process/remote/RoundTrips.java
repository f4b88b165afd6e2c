package dev.agentcli.process.remote;

import dev.agentcli.spi.ProcessLauncher;

/** Lets a test in another package read a link's count. */
public final class RoundTrips {
  private RoundTrips() {}

  public static long of(ProcessLauncher launcher) {
    return ((RemoteLauncher) launcher).roundTrips();
  }
}
