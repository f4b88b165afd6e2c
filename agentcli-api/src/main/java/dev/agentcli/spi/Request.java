package dev.agentcli.spi;

import dev.agentcli.Access;
import dev.agentcli.EngineOption;
import dev.agentcli.Session;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** One turn as the user asked for it. Directories exist, and are given by their real paths. */
public interface Request {
  /** The text, without lone surrogates. Send it on stdin, never as an argument. */
  String prompt();

  Path directory();

  List<Path> extraDirectories();

  Access access();

  Optional<String> model();

  Optional<String> effort();

  /** Standing instructions. Like the prompt, they never go in an argument. */
  Optional<String> instructions();

  /** The session to resume or fork. It is this engine's. */
  Optional<Session> session();

  boolean isFork();

  <T> Optional<T> option(EngineOption<T> option);
}
