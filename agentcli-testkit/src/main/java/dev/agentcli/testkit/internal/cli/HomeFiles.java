package dev.agentcli.testkit.internal.cli;

import dev.agentcli.spi.PathText;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.Optional;

/** What a CLI keeps in its home directory. Only the fake's own home is ever written to. */
public final class HomeFiles {
  private HomeFiles() {}

  /** The fake's home, if the process has that one, and no such variable leads elsewhere. */
  public static Optional<Path> home(FakeCli cli, String variable) {
    Map<String, String> variables = cli.process.environment();
    return Optional.of(cli.state.home.get())
        .filter(home -> PathText.of(home).equals(variables.get("HOME")))
        .filter(home -> !variables.containsKey(variable));
  }

  public static void append(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      Files.writeString(file, text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A host that reads meanwhile gets the old text or the new. */
  public static void replace(Path file, String text) {
    try {
      Path draft = Files.createTempFile(Files.createDirectories(file.getParent()), "draft", "");
      Files.move(Files.writeString(draft, text), file, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
