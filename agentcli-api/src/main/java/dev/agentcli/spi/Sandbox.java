package dev.agentcli.spi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A way, proved to be in force, to have the operating system hold a command to a policy. */
public interface Sandbox {
  /** The mechanism, such as "bubblewrap". */
  String name();

  /** Whether it can let a command change a directory and still guard paths inside it. */
  boolean canWrite();

  /** Whether a command that has no network can still reach a server that it starts. */
  boolean hasOwnLoopback();

  /** The same sandbox through a {@link LauncherSession} of the launcher that proved it. */
  default Sandbox on(LauncherSession session) {
    return this;
  }

  /**
   * Starts a line of bash with nothing on stdin.
   *
   * @param scratch a private folder for the temp files and the home, which the caller removes.
   *     Commands that share one must not run side by side.
   */
  RunningProcess start(String line, Policy policy, Path scratch) throws IOException;

  /**
   * All that a command may do, besides reading the system's own programs and libraries.
   *
   * @param directories by their real paths; it runs in the first
   * @param writable whether it may change the directories
   * @param readable further files and folders
   * @param readOnly paths in the directories that it may neither change nor create
   * @param hidden paths that it may not read, wherever they are
   * @param home the user's, in place of which it has an empty one
   * @param variables its whole environment, less HOME and TMPDIR
   */
  record Policy(
      List<Path> directories,
      boolean writable,
      boolean network,
      List<Path> readable,
      List<Path> readOnly,
      List<Path> hidden,
      Path home,
      Map<String, String> variables) {
    public Policy {
      directories = List.copyOf(directories);
      readable = List.copyOf(readable);
      readOnly = List.copyOf(readOnly);
      hidden = List.copyOf(hidden);
      variables = Map.copyOf(variables);
    }

    /** Without the variables, which may hold secrets. */
    @Override
    public String toString() {
      return "Policy[" + directories + ", writable=" + writable + ", network=" + network + "]";
    }
  }
}
