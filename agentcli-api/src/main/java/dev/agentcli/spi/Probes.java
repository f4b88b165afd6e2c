package dev.agentcli.spi;

import dev.agentcli.AgentException;
import dev.agentcli.ExitStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An engine's only way to the world. Every call is bounded in time and size, and ends with the
 * turn. A call that passes a bound throws {@link AgentException}, which the engine lets through.
 */
public interface Probes {
  /** Runs a short command in the agent's environment, with this text as its whole stdin. */
  Output run(Command command, String stdin);

  default Output run(Command command) {
    return run(command, "");
  }

  /** Runs commands side by side, with nothing on stdin. The outputs are in the same order. */
  List<Output> runAll(List<Command> commands);

  /**
   * As {@link #runAll}, for commands with which one program describes itself, such as its help. If
   * all succeed, their outputs may be stored on disk and given to later JVMs until the program
   * changes, so they must hold no secret. If one prints and then does not exit, all are run again.
   *
   * @param conditions whatever else decides the outputs, such as the versions that the program has
   *     downloaded. They are stored too.
   */
  default List<Output> describe(List<Command> commands, List<String> conditions) {
    return runAll(commands);
  }

  /** Runs a check, unless one with this key has already passed on this installation. */
  void once(String key, Runnable check);

  /** Waits, before a probe is tried again. */
  void pause(Duration duration);

  /** The variables that the CLI will get, before the command's own changes. */
  Map<String, String> environment();

  /** Where the CLI runs. */
  Machine machine();

  /** Names a credential that the engine has read, to be masked in all that the turn reports. */
  void secret(String name, String value);

  /** A file's bytes, or empty if there is no such regular file. */
  Optional<byte[]> readBytes(Path file);

  /** A UTF-8 text file without its byte order mark, or empty if there is no such regular file. */
  Optional<String> read(Path file);

  /** The last bytes of a file as text, or empty if it cannot be read. */
  Optional<String> readEnd(Path file, int bytes);

  /** At most this many bytes of a file from the offset, or none if it cannot be read. */
  byte[] readFrom(Path file, long offset, int bytes);

  /** A directory's entries in order of name, or none if it cannot be listed. */
  List<Path> list(Path directory);

  /** Deletes a file, or a folder with all in it, and follows no link. Only for a task that asks. */
  void delete(Path path);

  /** The path with all links followed, or empty if nothing is there. */
  Optional<Path> realPath(Path path);

  /**
   * Every link under a directory, at any depth, and every folder that cannot be searched for them.
   */
  List<Path> links(Path directory);

  /** Every entry of this name under a directory. The search enters neither those nor links. */
  List<Path> find(Path directory, String name);

  /** For {@link Out#probe}: where a private file of the running process is, if it has a place. */
  Optional<Path> privateFile(String name);

  /** What a command printed, without terminal escapes. */
  record Output(ExitStatus status, String stdout, String stderr) {
    /** The first version number on either stream, or "". */
    public String version() {
      Matcher number = Pattern.compile("\\d+\\.\\d[\\w.-]*").matcher(stdout + "\n" + stderr);
      return number.find() ? number.group() : "";
    }
  }
}
