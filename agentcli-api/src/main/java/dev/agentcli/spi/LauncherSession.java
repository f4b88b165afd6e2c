package dev.agentcli.spi;

import dev.agentcli.Cleanup;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/**
 * The launcher of one turn or conversation whose CLI runs elsewhere. Its machine's methods throw
 * {@link dev.agentcli.AgentException} if the far side cannot be reached.
 */
public interface LauncherSession extends ProcessLauncher {
  /** Says what the next CLI process works in. One that runs already keeps what it has. */
  void use(List<Path> directories, boolean writable);

  /**
   * Does work that reads many files, which may be fetched together when it first reads one.
   *
   * @param kind equal for work that is likely to read the same files
   */
  <T> T reading(String kind, Supplier<T> work);

  /** Gives up what a process needed, such as its container. The session can be used again. */
  Cleanup release();
}
