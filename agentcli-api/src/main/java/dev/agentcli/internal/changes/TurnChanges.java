package dev.agentcli.internal.changes;

import dev.agentcli.AgentException;
import dev.agentcli.Changes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** One turn's changes, with what it takes to undo them. */
final class TurnChanges implements Changes {
  private final List<File> files;
  private final String diff;
  private final Revert revert;

  TurnChanges(List<File> files, String diff, Revert revert) {
    this.files = files;
    this.diff = diff;
    this.revert = revert;
  }

  @Override
  public List<File> files() {
    return files;
  }

  @Override
  public String diff() {
    return diff;
  }

  @Override
  public synchronized void revert() {
    try {
      revert.run();
    } catch (IOException | UncheckedIOException e) {
      throw new AgentException("The revert failed, and may have put back only some files: " + e, e);
    }
  }

  @Override
  public String toString() {
    return "Changes[" + files.size() + " files]";
  }
}
