package dev.agentcli;

import dev.agentcli.internal.machine.Holds;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A turn's claim on its session and on the directories that it may write. Within one JVM each has
 * one holder until that turn's clean-up. After an {@code UNCONFIRMED} clean-up the directories stay
 * held until the remaining processes are gone or the hold is released.
 */
public interface Hold {
  /** The holds in this JVM now, oldest first. */
  static List<Hold> all() {
    return Holds.all();
  }

  /** The real paths of the held directories. Each includes everything under it. */
  List<Path> directories();

  Optional<Session> session();

  /** The clean-up that keeps this hold after its turn. Absent while the turn runs. */
  Optional<Cleanup> cleanup();

  /** Lets other turns in. This stops no process. */
  void release();
}
