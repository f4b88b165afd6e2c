package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import java.nio.file.Path;
import java.util.List;

/** A scripted use of a tool, in no CLI's terms. Paths are absolute. */
public sealed interface Action {
  record Read(Path file) implements Action {}

  record Search(String pattern, String output) implements Action {}

  record Shell(String command, String output, int exitCode) implements Action {}

  record Mcp(String server, String tool, Json input, String output) implements Action {}

  /** An action that changes a file. */
  sealed interface Change extends Action {
    Path file();

    /** The lines that go and come, as one hunk of a unified diff. */
    default String hunk() {
      List<String> gone = this instanceof Edit edit ? edit.oldText.lines().toList() : List.of();
      List<String> come =
          (this instanceof Edit edit ? edit.newText : ((Write) this).content).lines().toList();
      StringBuilder hunk =
          new StringBuilder("@@ -1," + gone.size() + " +1," + come.size() + " @@\n");
      gone.forEach(line -> hunk.append('-').append(line).append('\n'));
      come.forEach(line -> hunk.append('+').append(line).append('\n'));
      return hunk.toString();
    }
  }

  record Write(Path file, String content) implements Change {}

  record Edit(Path file, String oldText, String newText) implements Change {}

  /** What a CLI's settings make of an action. */
  enum Rule {
    ALLOW,
    ASK,
    DENY
  }

  /** What came of an action. */
  enum Status {
    DONE,
    CREATED,
    FAILED,
    /** By the CLI's settings. */
    DENIED,
    /** By the host, or withdrawn before it answered. */
    DECLINED
  }

  /** The status, and the tool's output or error. */
  record Effect(Status status, String output) {
    static final Effect DENIED = new Effect(Status.DENIED, "Permission denied");

    boolean succeeded() {
      return status == Status.DONE || status == Status.CREATED;
    }
  }
}
