package dev.agentcli.process;

import dev.agentcli.process.os.Headroom;
import dev.agentcli.process.os.Platform;
import dev.agentcli.process.posix.SystemTools;
import dev.agentcli.process.windows.WindowsPlatform;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The runs that all launchers of this JVM share. What could not be set up is tried again. */
final class SharedRuns {
  private static @Nullable Runs settled;
  private static @Nullable Runs untilJnaHasRoom;

  private SharedRuns() {}

  static synchronized Runs get() throws IOException {
    if (settled != null) {
      return settled;
    }
    Headroom.require();
    if (Headroom.forJna()) {
      settled = new Runs(Platform.WINDOWS ? new WindowsPlatform() : PosixPlatform.detect());
      return settled;
    }
    String cause = "JNA's folder is full or read-only (the system property jna.tmpdir moves it)";
    if (Platform.WINDOWS) {
      throw new IOException(cause);
    }
    if (untilJnaHasRoom == null) {
      LoggerFactory.getLogger(SharedRuns.class)
          .warn("Clean-up is at best SWEPT for as long as {}", cause);
      untilJnaHasRoom =
          new Runs(new PosixPlatform(Platform.LINUX, Optional.empty(), SystemTools::find));
    }
    return untilJnaHasRoom;
  }
}
