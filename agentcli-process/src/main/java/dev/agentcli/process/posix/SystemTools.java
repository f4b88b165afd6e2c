package dev.agentcli.process.posix;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.agentcli.process.os.ExecutableSearch;
import dev.agentcli.process.os.Invocation;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The programs that the launcher itself runs, and their scripts. */
public final class SystemTools {
  private SystemTools() {}

  /** The system's own copy comes first; one on PATH may be a version manager's wrapper. */
  public static Optional<Path> find(String name) {
    Map<String, String> environment = Invocation.tool(Path.of(name), List.of()).environment();
    return new ExecutableSearch(environment, false).find(List.of(name), List.of()).executable();
  }

  public static String script(String name) {
    try (InputStream text =
        Objects.requireNonNull(SystemTools.class.getResourceAsStream(name), name)) {
      return new String(text.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
