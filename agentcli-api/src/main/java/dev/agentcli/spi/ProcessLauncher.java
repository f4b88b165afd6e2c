package dev.agentcli.spi;

import dev.agentcli.AgentException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;

/**
 * Finds and starts programs, and answers for every process that they start. Thread-safe.
 *
 * <pre>{@code
 * try (RunningProcess process = ProcessLauncher.local().launch(command)) {
 *   process.stdin().close();
 *   ExitStatus status = process.onExit().get();
 *   Cleanup cleanup = process.stop(Duration.ZERO);
 * }
 * }</pre>
 */
public interface ProcessLauncher {
  /**
   * The launcher of this machine, from {@code agentcli-process}.
   *
   * @throws AgentException if that module is absent
   */
  static ProcessLauncher local() {
    return ServiceLoader.load(ProcessLauncher.class, ProcessLauncher.class.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new AgentException(
                    "No ProcessLauncher was found. Add the dependency dev.agentcli:agentcli-process"));
  }

  /** Where the programs run. A launcher that wraps another gives that one's. */
  default Machine machine() {
    return Machine.local();
  }

  /**
   * Finds a sandbox for the model's commands, and proves it. Empty if this launcher offers none,
   * and then its turns have no shell below {@code FULL}. One that wraps another gives that one's.
   *
   * @param environment the agent's, for finding programs
   * @throws AgentException with the cause and the remedy, if none works on the machine
   */
  default Optional<Sandbox> sandbox(Map<String, String> environment) {
    return Optional.empty();
  }

  /** A new session, if the programs run elsewhere. One that wraps another wraps that one's. */
  default Optional<LauncherSession> session() {
    return Optional.empty();
  }

  /**
   * Does what would slow the first launch. A JVM's first turn calls it on another thread, while the
   * turn is planned, and ignores what it throws. A launch must work without it.
   */
  default void prepare() {}

  /**
   * Starts the program.
   *
   * @throws IOException if it could not be executed; nothing is left behind then
   */
  RunningProcess launch(Command command) throws IOException;

  /**
   * Looks for a program on the given environment's PATH, and then in the install places. Empty and
   * relative PATH entries are skipped.
   *
   * @param names the names to try, without a Windows extension
   * @param installPlaces directories with forward slashes. One may start with {@code ~} or {@code
   *     $VARIABLE}, and a whole segment may be {@code *}. Those that do not resolve to an absolute
   *     path are skipped.
   */
  Lookup find(List<String> names, List<String> installPlaces, Map<String, String> environment);

  /**
   * The result of {@link #find}.
   *
   * @param executable as it was found, with links not followed
   * @param searched the directories that were tried, in order
   */
  record Lookup(Optional<Path> executable, List<Path> searched) {
    public Lookup {
      searched = List.copyOf(searched);
    }
  }
}
