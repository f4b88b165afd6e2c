package dev.agentcli.testkit.internal.cli;

import java.nio.file.Path;

/** A scripted use of a tool, in no CLI's terms. Paths are absolute. */
public sealed interface Action {
  record Read(Path file) implements Action {}

  record Search(String pattern, String output) implements Action {}

  record Shell(String command, String output, int exitCode) implements Action {}

  record Write(Path file, String content) implements Action {}

  record Edit(Path file, String oldText, String newText) implements Action {}

  /** What came of an action. */
  enum Status {
    DONE,
    CREATED,
    FAILED,
    DENIED
  }

  /** The status, and the tool's output or error. */
  record Effect(Status status, String output) {
    boolean succeeded() {
      return status == Status.DONE || status == Status.CREATED;
    }
  }
}
