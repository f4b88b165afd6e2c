package dev.agentcli.process.remote;

import dev.agentcli.spi.ProcessLauncher;
import java.time.Duration;

/** Lets a test in another package read a link's count. */
public final class RoundTrips {
  public static final Duration FRESH = ReadAhead.FRESH;

  private RoundTrips() {}

  public static long of(ProcessLauncher launcher) {
    return ((RemoteLauncher) launcher).roundTrips();
  }
}
