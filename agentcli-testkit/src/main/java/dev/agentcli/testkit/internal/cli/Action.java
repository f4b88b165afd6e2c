package dev.agentcli.testkit.internal.cli;

import dev.agentcli.Json;
import dev.agentcli.spi.PathText;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A scripted use of a tool, in no CLI's terms. Paths are absolute. */
public sealed interface Action {
  /** The file that it reads or changes. */
  default Optional<Path> touched() {
    return this instanceof Change change
        ? Optional.of(change.file())
        : this instanceof Read read ? Optional.of(read.file) : Optional.empty();
  }

  /** The action with a hook's input, whichever CLI's names that has. */
  default Action withInput(Json input, Path directory) {
    if (this instanceof Mcp mcp) {
      return new Mcp(mcp.server, mcp.tool, input, mcp.output, mcp.played);
    } else if (this instanceof Shell shell) {
      return new Shell(field(input, shell.command, "command"), shell.output, shell.exitCode);
    } else if (this instanceof Search search) {
      return new Search(field(input, search.pattern, "pattern"), search.output);
    }
    String path = field(input, "", "file_path", "filePath", "path");
    Path file =
        path.isEmpty() ? touched().orElseThrow() : PathText.resolve(directory, path).normalize();
    if (this instanceof Edit edit) {
      return new Edit(
          file,
          field(input, edit.oldText, "old_string", "oldString", "old_str"),
          field(input, edit.newText, "new_string", "newString", "new_str"));
    }
    return this instanceof Write write
        ? new Write(file, field(input, write.content, "content", "file_text"))
        : new Read(file);
  }

  private static String field(Json input, String otherwise, String... names) {
    return Stream.of(names)
        .map(input::get)
        .filter(Json::exists)
        .map(Json::string)
        .findFirst()
        .orElse(otherwise);
  }

  record Read(Path file) implements Action {}

  record Search(String pattern, String output) implements Action {}

  record Shell(String command, String output, int exitCode) implements Action {}

  /** On a call of the host's shell, {@code played} is what that reports in place of running it. */
  record Mcp(String server, String tool, Json input, String output, Json played) implements Action {
    public Mcp(String server, String tool, Json input, String output) {
      this(server, tool, input, output, Json.MISSING);
    }
  }

  /** An action that changes a file. */
  sealed interface Change extends Action {
    Path file();

    String oldText();

    String newText();

    /** The lines that go and come, as one hunk of a unified diff. */
    default String hunk() {
      List<String> gone = oldText().lines().toList();
      List<String> come = newText().lines().toList();
      StringBuilder hunk =
          new StringBuilder("@@ -1," + gone.size() + " +1," + come.size() + " @@\n");
      gone.forEach(line -> hunk.append('-').append(line).append('\n'));
      come.forEach(line -> hunk.append('+').append(line).append('\n'));
      return hunk.toString();
    }
  }

  record Write(Path file, String content) implements Change {
    @Override
    public String oldText() {
      return "";
    }

    @Override
    public String newText() {
      return content;
    }
  }

  record Edit(Path file, String oldText, String newText) implements Change {}

  /** What a CLI's settings make of an action, from lax to strict. */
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
    public static final Effect DENIED = new Effect(Status.DENIED, "Permission denied");

    public boolean succeeded() {
      return status == Status.DONE || status == Status.CREATED;
    }
  }
}
