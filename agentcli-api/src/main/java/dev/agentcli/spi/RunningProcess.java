package dev.agentcli.spi;

import dev.agentcli.Cleanup;
import dev.agentcli.ExitStatus;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A started program and all the processes that descend from it. Thread-safe. Close it, or they run
 * until the JVM ends.
 */
public interface RunningProcess extends AutoCloseable {
  /** The program's own process id. */
  long pid();

  /** The folder of the command's private files, on the launcher's machine, if it has one. */
  default Optional<Path> privateFolder() {
    return Optional.empty();
  }

  /** The ids of all its processes that are alive now, if the launcher can list them. */
  default Optional<Set<Long>> living() {
    return Optional.empty();
  }

  /** Why its end could not be seen, if it ran elsewhere and the link to it was lost. */
  default Optional<String> lost() {
    return Optional.empty();
  }

  /** A write that is blocked fails once the processes have been stopped. */
  OutputStream stdin();

  /** What was written stays readable after the exit and after {@link #stop}, until closed. */
  InputStream stdout();

  /** As {@link #stdout()}. */
  InputStream stderr();

  /**
   * Completes when the program itself has ended, whoever still holds its pipes. Dependent actions
   * may run on a thread that other processes share, and must not block.
   */
  CompletableFuture<ExitStatus> onExit();

  /**
   * Asks the program to stop if it still runs, waits for that up to the grace, kills every process
   * that remains, verifies it and removes the private files. The wait is bounded, and an interrupt
   * neither shortens it nor is lost.
   *
   * <p>Call it after a normal exit too. It may be called again, also after {@link #close()}: a
   * clean result is repeated, and an unconfirmed one is tried anew.
   */
  Cleanup stop(Duration grace);

  /** Stops the processes with no grace, unless that was done, and releases the pipes. */
  @Override
  void close();
}
