package dev.agentcli.engines.common.plan;

import dev.agentcli.spi.PathText;
import dev.agentcli.spi.Request;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The repository's instruction files. The switches that keep a repository's code from running drop
 * these too, so the engines pass them on.
 */
public final class RepositoryInstructions {
  private RepositoryInstructions() {}

  /** A file's text under a line that says where it came from. */
  public static String titled(Path file, String text) {
    return "Instructions from " + PathText.of(file) + ":\n\n" + text.strip();
  }

  /** These texts and then the request's own instructions, which so have the last word. */
  public static String combined(Request request, String... texts) {
    return Stream.concat(Stream.of(texts), request.instructions().stream())
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining("\n\n"));
  }
}
