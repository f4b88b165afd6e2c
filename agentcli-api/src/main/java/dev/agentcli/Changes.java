package dev.agentcli;

import java.util.List;

/**
 * What changed in the directories during a turn, whichever tool or command did it. Files that git
 * ignores are left out. Thread-safe. It holds the earlier contents in memory, and needs no closing.
 *
 * <pre>{@code
 * Changes changes = agent.run("Fix the build").changes().orElseThrow();
 * if (!testsPass()) changes.revert();
 * }</pre>
 */
public interface Changes {
  /**
   * One file or symbolic link. A change of the executable bit counts as a modification.
   *
   * @param path with forward slashes: relative to the agent's directory, or absolute if outside it
   */
  record File(String path, Event.FileChanged.Change change) {}

  /** The files in order of path. A rename is a deletion and an addition. */
  List<File> files();

  /** A unified diff in git's form, or "". Of a binary file it only says that it differs. */
  String diff();

  /**
   * Puts every file back as it was before the turn, uncommitted work included.
   *
   * @throws RequestRefusedException having changed nothing, if one of the files has changed since
   *     the turn or cannot be put back
   * @throws AgentException if a write fails on the way
   */
  void revert();
}
